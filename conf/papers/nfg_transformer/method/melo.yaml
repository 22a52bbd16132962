# @package _global_
defaults:
  - elo
  - _self_

method:
  name: melo
  about:
    summary: Multidimensional Elo, whose extra dimensions hold cycles.
  cycles: ${by_scale:1,1,4}  # pairs of extra dimensions, each of which can hold a cycle such as rock, paper, scissors
  ridge: 0.1  # on the squared parameters
  starts: 4  # fits from other first values, of which the best is kept
