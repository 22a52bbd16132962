# @package _global_
# How NfgTransformer and the MLPs are trained.
defaults:
  - _games
  - _self_

method:
  about:
    parallel: gradients
  lr: ${by_scale:3.0e-3,3.0e-3,1.0e-4}  # the learning rate
  warmup: 0.05  # the share of the steps in which the rate rises; a cosine follows
  final_lr_share: 0.01  # of lr, at the last step
  weight_decay: 0.1  # not on biases or gains
  unit_clip: ${by_scale:null,null,0.01}  # adaptive gradient clipping, as a share of each unit's weight norm

trainer:
  max_steps: ${by_scale:4,2500,20000}
  val_check_interval: ${by_scale:2,500,1000}
  gradient_clip_val: ${by_scale:1.0,1.0,null}
  log_every_n_steps: ${by_scale:1,25,50}
