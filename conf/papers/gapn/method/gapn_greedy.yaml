# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: gapn_greedy
  about:
    summary: Docks dimers without clashes first, and then those with the most contacts.
    baseline_of: gapn
  rule: greedy  # how the next chain is chosen: greedy, largest, oracle, random or mcts
