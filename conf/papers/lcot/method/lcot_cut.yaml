# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot_cut
  about:
    summary: Optimal transport on the circle cut open at 0.
    baseline_of: lcot
    published:
      ours:
        - The paper shows plots only, so the metrics are our own. So is this baseline.
  distance: cut  # wrapped (LCOT), cot, chord, cut, flat or histogram
