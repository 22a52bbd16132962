# @package _global_
defaults:
  - _membership_audit
  - _self_

method:
  name: chameleon_static
  about:
    summary: Chameleon's neighbourhoods, with the same number of mislabelled copies of every record.
    baseline_of: chameleon
    published:
      ours:
        - On CIFAR the candidate neighbours are our own augmentations, and not AutoAugment's.
  poison: static  # adaptive, static or none
