# @package _global_
defaults:
  - _offline_rl
  - _self_

method:
  name: iql
  _target_: paperrun.methods.cde.baselines.Iql
  about:
    summary: Implicit Q-learning.
    baseline_of: cde
    published:
      ours:
        - Returns are measured in Gymnasium's simulators, and not in D4RL's own.
        - The batch and budget are CDE's, and the rest is CORL's for mazes, where the paper quotes other papers' scores.
  squash: false  # the policy's Gaussian, by a tanh
  discount: 0.99  # of later rewards, for each step
  expectile: 0.7  # of Q that the value network is fitted to
  beta: 3.0  # cloning is weighted by exp(beta * advantage)
  max_weight: 100.0  # the cap on an action's weight in cloning
  polyak: 0.005  # how far the target critics move in a step
