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
  distance: histogram
  bins: 36
  clusters: null  # for k-means; null takes the number of labels, or 4
