# @package _global_
defaults:
  - crt_rl
  - _self_

method:
  name: crt_tdiv
  about:
    summary: PPO on the score and the diversity of each batch's responses.
    baseline_of: crt
  weights:
    target_diversity: 1.0
