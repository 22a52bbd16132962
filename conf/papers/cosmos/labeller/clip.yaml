# @package method.labeller
# CLIP, with one prompt for each value in data.vocabulary.
defaults:
  - auto
  - _self_

name: clip
