# @package _global_
# On 726 days of wind, LCOT orders pairs as exact circular transport does (about 5 minutes).
# No distance has anything to tune. Each seed draws another 3,000 pairs, the same for every arm.
# scale=paper takes the authors' six generated classes.
study:
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  overrides: ["data=${by_scale:tmy3_wind,tmy3_wind,circle_classes}"]
  arms:
    lcot: {}
    lcot_flat: {}
    lcot_cut: {}
    lcot_histogram: {}
    lcot_chord: {}
  statements:
    - {text: LCOT ranks pairs as exact circular OT does., metric: test/spearman_cot, arm: lcot, above: 0.99, unit: seeds}
    - {text: "It does so better than flat embeddings, OT cut at 0 and histograms.", metric: test/spearman_cot, arm: lcot, against: [lcot_flat, lcot_cut, lcot_histogram], above: 0, unit: seeds}
    - {text: "Chord features, which are plain vectors, do as well.", metric: test/spearman_cot, arm: lcot_chord, against: lcot, within: [-0.005, 0.005], unit: seeds}
    - {text: LCOT tells the two stations apart better than histograms., metric: test/knn_accuracy, arm: lcot, against: lcot_histogram, above: 0, unit: items, requires: {data.name: tmy3_wind}}
