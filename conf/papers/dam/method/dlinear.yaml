# @package _global_
defaults:
  - _fixed_window
  - _self_

method:
  name: dlinear
  about:
    summary: Linear maps from the trend and the remainder of a fixed window (Zeng et al., 2023).
    published:
      ours:
        - All ten epochs are trained, where its authors' code stops after three without a gain on validation.
  kernel: 25  # of the moving average
  lr: ${by_scale:5.0e-3,5.0e-3,${pick:${data.name},{etth2:0.05},0.005}}  # the learning rate
  schedule: ${by_scale:null,null,halving}  # halving halves the rate after each tenth of the steps but the first; null is a cosine

data:
  batch_size: ${by_scale:4,224,224}

trainer:
  max_steps: ${by_scale:4,1000,null}
  max_epochs: 10
  val_check_interval: ${by_scale:2,200,null}
