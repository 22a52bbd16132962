# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: chameleon_static
  about:
    summary: Chameleon's neighbourhoods, with the same number of mislabelled copies of every record.
    baseline_of: chameleon
  poison: static  # adaptive, static or none
