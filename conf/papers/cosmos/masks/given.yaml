# @package method.masks
# The simulator's masks, or those in your file.
defaults:
  - auto
  - _self_

name: given
