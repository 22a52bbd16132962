# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: cot
  about:
    summary: Exact circular optimal transport, through POT.
    baseline_of: lcot
  distance: cot  # wrapped (LCOT), cot, chord, cut, flat or histogram
