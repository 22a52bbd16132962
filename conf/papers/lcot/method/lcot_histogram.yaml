# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot_histogram
  about:
    summary: Euclidean distance between histograms.
    baseline_of: lcot
  distance: histogram
  bins: 36
  clusters: null  # for k-means; null takes the number of labels, or 4
