# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: decision_boundary
  about:
    summary: Calls a record a member if it lies far from the model's decision boundary.
    baseline_of: chameleon
    published:
      ours:
        - The constants of the search for the boundary are our own.
  attack: ${by_scale:boundary,boundary,white_box}  # boundary goes by labels alone; white_box uses gradients
