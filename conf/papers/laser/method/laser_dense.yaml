# @package _global_
defaults:
  - _orbits
  - _self_

method:
  name: laser_dense
  about:
    summary: Dense multi-hop message passing, with every pair up to the largest distance.
    baseline_of: laser
  rewiring: laser  # laser, random, fosr, sdrf or none
  rho: 1.0
