# @package method.masks
# Connected regions of one colour, on the commonest colour.
defaults:
  - auto
  - _self_

name: regions
