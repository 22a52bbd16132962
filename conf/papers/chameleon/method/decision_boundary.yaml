# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: decision_boundary
  about:
    summary: Calls a record a member if it lies far from the model's decision boundary.
    baseline_of: chameleon
  attack: boundary  # by labels alone; white_box uses gradients
