# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: gapn_oracle
  about:
    summary: An upper bound that reads the native structure.
    baseline_of: gapn
  rule: oracle  # how the next chain is chosen: greedy, largest, oracle, random or mcts
