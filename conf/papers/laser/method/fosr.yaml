# @package _global_
defaults:
  - _rewiring
  - _self_

method:
  name: fosr
  about:
    summary: First-order spectral rewiring, which adds the edges that widen the spectral gap most.
    baseline_of: laser
  rewiring: fosr  # laser, random, fosr, sdrf or none
  edges: ${by_scale:3,40,40}  # added to each graph
  relations: separate  # shared gives all edges one set of weights
