# @package _global_
defaults:
  - _instrument_design
  - _self_

method:
  name: dia
  _target_: paperrun.methods.dia.module.AdaptiveDesign
  about:
    summary: Learns which encouragements to offer next, so that a treatment's effect is estimated from fewer subjects.
    published:
      ours:
        - The settings are from the authors' code, and are not confirmed from the paper.
        - The credit has a factor of 1/2 that their code lacks, and the conditional domains get 100 design steps, not 10.
  design_steps: >-  # for each batch
    ${by_scale:
    2,
    ${pick:${data.name}, {tripadvisor: 25}, 100},
    ${pick:${data.name}, {conditional_iv: 100, tripadvisor: 100}, 1000}}
  replicates: >-  # resampled data sets behind each gradient
    ${by_scale:
    3,
    ${pick:${data.name}, {conditional_iv: 20, tripadvisor: 10}, 30},
    ${pick:${data.name}, {conditional_iv: 20, tripadvisor: 10}, 30}}
  power: ${pick:${data.name},{tripadvisor:0.6},0.7}  # a replicate has n^power rows
  credit: taylor  # taylor, authors, loo or naive
  lr: 0.05  # the learning rate
  final_lr_share: 0.02  # of lr, at the last step of a round
  policy_hidden: null  # units of a policy that sees the covariates; null takes 8, or none with 2sls
  floor: ${pick:${data.name},{iv_file:0.01,angrist_evans:0.01},0.0}  # the least probability of a level
  compare_uniform: true  # also play the simulated trials out under uniform sampling

trainer:
  max_epochs: ${method.design_steps}
  val_check_interval: ${method.design_steps}
