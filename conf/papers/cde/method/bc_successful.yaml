# @package _global_
defaults:
  - bc
  - _self_

method:
  name: bc_successful
  about:
    summary: Behaviour cloning on the episodes that end on a positive reward.
    baseline_of: cde
  only_successful: true
