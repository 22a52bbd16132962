# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot_histogram
  about:
    summary: Euclidean distance between histograms.
    baseline_of: lcot
    published:
      ours:
        - The paper shows plots only, so the metrics are our own. So is the number of bins.
  distance: histogram  # wrapped (LCOT), cot, chord, cut, flat or histogram
  bins: 36  # of the histograms
  clusters: null  # for k-means; null takes the number of labels, or 4
