# @package _global_
defaults:
  - _fixed_window
  - _self_

method:
  name: patchtst
  about:
    summary: A transformer over patches of a fixed window (Nie et al., 2023), at its size for ETTh1 and ETTh2.
  patchtst:
    length: 16
    stride: 8
    layers: ${by_scale:1,3,3}
    heads: 4
    width: 16
    hidden: ${by_scale:8,128,128}
    dropout: 0.3
  lr: ${by_scale:1.0e-3,1.0e-3,1.0e-4}

data:
  batch_size: ${by_scale:4,64,896}  # single series: its paper's 128 windows of ETT's 7 channels

trainer:
  max_steps: ${by_scale:4,1000,null}
  max_epochs: 100
  val_check_interval: ${by_scale:2,200,null}
