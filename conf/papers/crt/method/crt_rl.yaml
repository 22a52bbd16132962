# @package _global_
defaults:
  - crt
  - _self_

method:
  name: crt_rl
  about:
    summary: PPO on the score alone.
    baseline_of: crt
  weights:
    entropy: 0.0
    selfbleu: 0.0
    cosine: 0.0
