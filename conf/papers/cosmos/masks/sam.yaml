# @package method.masks
# SAM, prompted on a grid. Each distinct frame costs a CPU half a minute, once.
defaults:
  - auto
  - _self_

name: sam
