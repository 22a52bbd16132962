# @package _global_
defaults:
  - _orbits
  - _self_

method:
  name: laser_random
  about:
    summary: LASER with a uniform choice among the nodes at each distance.
    baseline_of: laser
  rewiring: random  # laser, random, fosr, sdrf or none
