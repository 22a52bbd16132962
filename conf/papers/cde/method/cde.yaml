# @package _global_
defaults:
  - _offline_rl
  - _self_

method:
  name: cde
  _target_: paperrun.methods.cde.module.Cde
  about:
    summary: Learns a policy from little logged experience with sparse rewards, keeping unseen actions unlikely.
  objective:
    alpha: ${pick:${data.domain},{maze:0.001,mujoco:0.1},0.01}  # the weight of the divergence from the data
    discount: 0.99  # of later rewards, for each step
    zeta: 0.9  # the data's share of the proposal; 1 removes the constraint on unseen actions
    epsilon: 0.3  # the cap on an unseen action's density ratio
    unseen_actions: 5  # for each state
    unseen_distance: 0.1  # from the logged action, at most
    extraction: ${pick:${data.domain},{adroit_human:weighted_bc},projection}  # projection or weighted_bc
    squash: ${pick:${data.domain},{adroit_human:false},true}  # the policy's Gaussian, by a tanh
    components: 3  # of the behaviour model
    critic_predicts: advantage  # what the critic gives: advantage or q
    behaviour_fits: data  # or proposal, which includes the unseen actions
  multiplier_lr: 3.0e-4  # of the three scalars
  reward_scale: 0.1  # what rewards are multiplied by, after standardising
  warmup_steps: ${by_scale:2,2500,${pick:${data.domain},{maze:20000,mujoco:100000},40000}}  # before the policy is trained
  separate_phases: false  # true trains only the policy after the warm-up
  success_mask: true  # project on the states of successful episodes alone
