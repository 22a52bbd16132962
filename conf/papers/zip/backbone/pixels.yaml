# @package method.backbone
# The colours themselves, for drawn scenes.
defaults:
  - auto
  - _self_

name: pixels
