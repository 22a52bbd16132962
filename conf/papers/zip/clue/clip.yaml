# @package method.clue
# A CLIP ViT, with a second stream of attention between values.
defaults:
  - auto
  - _self_

name: clip
