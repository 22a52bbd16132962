# @package _global_
defaults:
  - _rewiring
  - _self_

method:
  name: sdrf
  about:
    summary: Stochastic discrete Ricci flow, which adds edges around the most negatively curved one.
    baseline_of: laser
  rewiring: sdrf  # laser, random, fosr, sdrf or none
  edges: ${by_scale:3,40,40}  # added to each graph
  tau: 1.0  # larger is greedier
  relations: separate  # shared gives all edges one set of weights
