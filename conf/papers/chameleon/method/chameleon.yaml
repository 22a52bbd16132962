# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: chameleon
  about:
    summary: Audits a training recipe by how much its predicted labels reveal of which records it was trained on.
    published:
      ours:
        - On CIFAR the candidate neighbours are our own augmentations, and not AutoAugment's.
  poison: adaptive  # adaptive, static or none

trainer:
  max_steps: ${by_scale:3,6,6}  # k_max: rounds of shadow models, and so the most copies of a record
