# @package method.clue
# The colour in each class's name, for drawn scenes.
defaults:
  - auto
  - _self_

name: colour
