# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot_cut
  about:
    summary: Optimal transport on the circle cut open at 0.
    baseline_of: lcot
  distance: cut
