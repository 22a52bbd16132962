# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: gap
  about:
    summary: Calls a record a member if the model classifies it correctly.
    baseline_of: chameleon
  attack: point
