# @package _global_
defaults:
  - _rewiring
  - _self_

method:
  name: laser_none
  about:
    summary: The same GNN on the graphs as they are.
    baseline_of: laser
  rewiring: none  # laser, random, fosr, sdrf or none
