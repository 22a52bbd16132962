# @package _global_
defaults:
  - cosmos
  - _self_

method:
  name: cosmos_copy
  about:
    summary: Predicts that nothing moves. It trains the autoencoder alone, which the others take with from_run.
    baseline_of: cosmos
    published:
      ours:
        - As a baseline this is our own. The autoencoder's sizes and rate are ours too.
  transition:
    kind: copy

monitor: val/reconstruction_mse
trainer:
  max_steps: ${by_scale:4,600,75000}
  patience: ${by_scale:null,null,5}
