# @package _global_
defaults:
  - crt_rl
  - _self_

method:
  name: crt_zero_shot
  about:
    summary: As many cases from the policy, untrained.
    baseline_of: crt
    published:
      ours:
        - Embedding diversity is a mean over pairs, as the printed formula is unbounded.
        - The prompt, the draw of any examples and the single threshold are our own.
  ppo:
    epochs: 0
