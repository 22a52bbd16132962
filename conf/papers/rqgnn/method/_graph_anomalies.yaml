# @package _global_
# What RQGNN and its baselines share: the task, the loss and the budget.
defaults:
  - override /data: mixed_graphs

method:
  about:
    paper: >-
      Rayleigh Quotient Graph Neural Networks for Graph-level Anomaly Detection. Dong, Zhang and Wang,
      ICLR 2024, arXiv:2310.02861.
    kinds: [graphs]
    parallel: gradients
    better: {score: max, macro_f1: max, auc: max, average_precision: max}
    unsupported: {fsdp: its few weights are not worth sharding. Use hardware=ddp.}
    published:
      data: [mcf7, molt4, pc3, sw620, nci_h23, ovcar8, p388, sf295, sn12c, uacc257]
  hidden: ${by_scale:8,64,64}  # units of the hidden layers
  dropout: 0.4  # before the last layer
  lr: 5.0e-3  # the learning rate
  loss: balanced  # the class-balanced focal loss, or plain cross-entropy
  beta: 0.999  # class weights stop growing apart at about 1 / (1 - beta) graphs
  gamma: 1.5  # the focal exponent

monitor: val/score  # macro-F1, with ties broken by the AUC

data:
  batch_size: ${by_scale:8,128,512}
  atom_features: element
  anomaly: {label: auto}
  split: {val: 0.15, test: 0.15}

trainer:
  max_steps: ${by_scale:4,null,null}
  max_epochs: ${by_scale:1,20,100}
  patience: 50
  val_check_interval: ${by_scale:2,null,null}
