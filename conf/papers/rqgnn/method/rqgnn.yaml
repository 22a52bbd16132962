# @package _global_
defaults:
  - _graph_anomalies
  - _self_

method:
  _target_: paperrun.methods.rqgnn.module.Rqgnn
  name: rqgnn
  about:
    summary: Finds rare graphs, such as active molecules, from how smooth their node features are.
    published:
      ours:
        - The network is the released code's, which differs from the paper's text, but with its filters trained.
  filters: ${by_scale:2,4,4}  # the paper's width
  terms: ${by_scale:3,6,6}  # of each Chebyshev filter; the paper's depth
  rq: energy  # x'Lx of the input, as released; quotient: over x'x; learned: the paper's quotient of learned features
  pooling: rq  # rq, mean, or none for the explicit branch alone
  explicit_branch: true  # the Rayleigh vector's own embedding (RQL)
  train_filters: true  # false keeps the random filters, as the released code does
