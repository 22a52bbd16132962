# @package _global_
defaults:
  - _graph_anomalies
  - _self_

method:
  _target_: paperrun.methods.rqgnn.module.Baseline
  name: gin
  about:
    summary: A GIN with batch normalisation and sum pooling, as an anomaly detector.
    baseline_of: rqgnn
    published:
      ours:
        - This baseline is our own, and not among the paper's.
  architecture: gin  # gcn, gin or chebynet
  layers: 3  # rounds of message passing
