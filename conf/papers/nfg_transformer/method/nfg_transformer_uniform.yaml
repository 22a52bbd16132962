# @package _global_
defaults:
  - _games
  - _self_

method:
  name: nfg_transformer_uniform
  _target_: paperrun.methods.nfg_transformer.module.Constant
  about:
    summary: A uniform profile, the mean deviation gain, or a win rate of a half.
    baseline_of: nfg_transformer
    published:
      ours:
        - This baseline is our own, and not among the paper's.
