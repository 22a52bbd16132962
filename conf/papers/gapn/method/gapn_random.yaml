# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: gapn_random
  about:
    summary: Docks random pairs.
    baseline_of: gapn
  rule: random  # how the next chain is chosen: greedy, largest, oracle, random or mcts
