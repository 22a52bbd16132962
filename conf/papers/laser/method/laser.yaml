# @package _global_
defaults:
  - _orbits
  - _self_

method:
  name: laser
  about:
    summary: Rewires graphs with local edges across bottlenecks, and trains a GNN with weights for each distance.
  rewiring: laser  # laser, random, fosr, sdrf or none
  walk_length: 8  # of the walks whose counts measure connectivity
