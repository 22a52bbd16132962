# @package method.clue
# The true class masks, pooled to 32 x 32. It reads the annotations, and its results say so.
defaults:
  - auto
  - _self_

name: oracle
top: null
