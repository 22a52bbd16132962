# @package _global_
defaults:
  - crt_zero_shot
  - _self_

method:
  name: crt_few_shot
  about:
    summary: The untrained policy, shown two of its effective cases.
    baseline_of: crt
  prompting:
    examples: 2
