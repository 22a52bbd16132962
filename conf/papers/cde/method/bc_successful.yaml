# @package _global_
defaults:
  - bc
  - _self_

method:
  name: bc_successful
  about:
    summary: Behaviour cloning on the episodes that end on a positive reward.
    baseline_of: cde
    published:
      ours:
        - Returns are measured in Gymnasium's simulators, and not in D4RL's own.
        - This baseline is our own, and not among the paper's.
  only_successful: true
