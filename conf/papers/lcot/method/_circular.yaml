# @package _global_
# What LCOT and its baselines share.
defaults:
  - override /data: circle_classes

method:
  _target_: paperrun.methods.lcot.module.CircularDistances
  about:
    paper: >-
      LCOT: Linear Circular Optimal Transport. Diaz Martin, Medri, Bai, Liu, Yan, Rohde and Kolouri,
      ICLR 2024, arXiv:2310.06002.
    kinds: [angles]
    parallel: items
    better: {spearman_cot: max, knn_accuracy: max, linear_accuracy: max, cluster_ari: max}
    unsupported: {fsdp: it has no weights to shard. Use hardware=ddp.}
    published:
      data: [circle_classes, circle_rotations, circle_bumps]
      ours:
        - The paper shows plots only, so the metrics are our own.
  p: 2  # the exponent of the transport cost
  neighbours: 5  # that vote on a distribution's class
