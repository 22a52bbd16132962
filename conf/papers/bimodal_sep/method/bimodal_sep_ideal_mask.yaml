# @package _global_
defaults:
  - _separation
  - _self_

method:
  name: bimodal_sep_ideal_mask
  _target_: paperrun.methods.bimodal_sep.evaluation.Yardstick
  about:
    summary: The ideal ratio mask, which reads the sources.
    baseline_of: bimodal_sep
    unsupported: {predict: it is only a yardstick for tests. Use method=bimodal_sep.}
  mask: ideal  # ideal, from the true sources; or ones, which gives back the mixture
