# @package _global_
defaults:
  - _offline_rl
  - _self_

method:
  name: bc
  _target_: paperrun.methods.cde.baselines.Cloning
  about:
    summary: Behaviour cloning by maximum likelihood.
    baseline_of: cde
  squash: true  # the policy's Gaussian, by a tanh
  only_successful: false
