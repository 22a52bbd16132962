# @package _global_
defaults:
  - _graph_anomalies
  - _self_

method:
  _target_: paperrun.methods.rqgnn.module.Baseline
  name: chebynet
  about:
    summary: ChebyNet with mean pooling, the paper's spectral baseline.
    baseline_of: rqgnn
    published:
      ours:
        - The network's size is our own, and it is trained with RQGNN's loss.
  architecture: chebynet  # gcn, gin or chebynet
  layers: 3  # rounds of message passing
  terms: 3  # of each layer's Chebyshev filter
