# @package _global_
defaults:
  - cosmos
  - _self_

method:
  name: aligned_nps
  about:
    summary: Neural production systems with action attention. The rules are chosen on the slots themselves.
    baseline_of: cosmos
  transition:
    kind: neural
