# @package method.labeller
# The nearest drawn example of each colour and each shape.
defaults:
  - auto
  - _self_

name: prototypes
