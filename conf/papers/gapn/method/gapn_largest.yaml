# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: gapn_largest
  about:
    summary: Docks the largest pairs of chains first.
    baseline_of: gapn
  rule: largest  # how the next chain is chosen: greedy, largest, oracle, random or mcts
