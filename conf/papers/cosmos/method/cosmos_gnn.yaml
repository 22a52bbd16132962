# @package _global_
defaults:
  - cosmos
  - _self_

method:
  name: cosmos_gnn
  about:
    summary: Action attention, and then messages between all pairs of slots.
    baseline_of: cosmos
  transition:
    kind: gnn
