# @package _global_
defaults:
  - crt_rl
  - _self_

method:
  name: crt_zero_shot
  about:
    summary: As many cases from the policy, untrained.
    baseline_of: crt
  ppo:
    epochs: 0
