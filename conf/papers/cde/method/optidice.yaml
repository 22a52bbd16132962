# @package _global_
defaults:
  - cde
  - _self_

method:
  name: optidice
  about:
    summary: CDE without the constraint on unseen actions or the success mask.
    baseline_of: cde
  objective:
    zeta: 1.0
  success_mask: false
