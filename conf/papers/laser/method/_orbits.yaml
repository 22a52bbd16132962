# @package _global_
# What LASER shares with its two ablations.
defaults:
  - _rewiring
  - _self_

method:
  snapshots: 3  # L, which counts the input graph: edges are added up to this distance
  rho: ${pick:${data.kind},{graphs:0.1},${pick:${data.name},{pcqm_contact:0.25},0.5}}  # share of each orbit to take
  symmetric: false  # also add the reverse of each edge
  relations: separate  # shared gives all edges one set of weights
