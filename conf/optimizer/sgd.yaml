# SGD with momentum.
_target_: torch.optim.SGD
lr: null  # null keeps the method's
weight_decay: null  # null keeps the method's
momentum: 0.9
nesterov: false
