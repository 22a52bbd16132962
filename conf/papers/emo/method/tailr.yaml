# @package _global_
defaults:
  - _language_model
  - _self_

method:
  name: tailr
  about:
    summary: Cross-entropy reweighted towards total variation, as TaiLr's authors define it.
    baseline_of: emo
  objective: tailr
  gamma: 0.2  # 0 is plain cross-entropy
