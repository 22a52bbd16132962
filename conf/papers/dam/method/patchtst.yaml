# @package _global_
defaults:
  - _fixed_window
  - _self_

method:
  name: patchtst
  about:
    summary: A transformer over patches of a fixed window (Nie et al., 2023), at its size for ETTh1 and ETTh2.
    published:
      ours:
        - The rate's warm-up and cosine decay are our own.
  patchtst:
    length: 16  # steps in a patch
    stride: 8  # steps between two patches
    layers: ${by_scale:1,3,3}  # blocks of the transformer
    heads: 4  # of its attention
    width: 16  # of a patch's token
    hidden: ${by_scale:8,128,128}  # units of the feed-forward layers
    dropout: 0.3  # the rate of dropout in the transformer
  lr: ${by_scale:1.0e-3,1.0e-3,1.0e-4}  # the learning rate

data:
  batch_size: ${by_scale:4,64,896}  # single series: its paper's 128 windows of ETT's 7 channels

trainer:
  max_steps: ${by_scale:4,1000,null}
  max_epochs: 100
  val_check_interval: ${by_scale:2,200,null}
