# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: mcts
  about:
    summary: Tree search on clashes and contacts, after MoLPC.
    baseline_of: gapn
  rule: mcts
  iterations: ${by_scale:20,1000,10000}  # at most
