# @package _global_
defaults:
  - bimodal_sep
  - _self_

method:
  name: mix_and_separate
  about:
    summary: The same U-Net, trained only to give each mixture back.
    baseline_of: bimodal_sep
    published:
      ours:
        - CLAP is a checkpoint from the Hub, and not the authors' own.
  losses:
    consistency: 0.0
    contrastive: 0.0
