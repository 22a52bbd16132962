# @package _global_
defaults:
  - _graph_anomalies
  - _self_

method:
  _target_: paperrun.methods.rqgnn.module.Baseline
  name: gcn
  about:
    summary: A GCN with mean pooling, as an anomaly detector.
    baseline_of: rqgnn
    published:
      ours:
        - This baseline is our own, and not among the paper's.
  architecture: gcn  # gcn, gin or chebynet
  layers: 3  # rounds of message passing
