# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot_chord
  about:
    summary: Euclidean distance between the embeddings' points on the unit circle.
    baseline_of: lcot
    published:
      ours:
        - The paper shows plots only, so the metrics are our own. So is this baseline.
  distance: chord  # wrapped (LCOT), cot, chord, cut, flat or histogram
  grid: ${by_scale:64,1024,1000}  # points of the embedding
  reference: uniform  # uniform, barycenter, or the name of a group
  clusters: null  # for k-means; null takes the number of labels, or 4
