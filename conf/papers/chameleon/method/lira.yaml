# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: lira
  about:
    summary: The likelihood-ratio attack, which sees confidences and adds no poison.
    baseline_of: chameleon
  attack: lira
