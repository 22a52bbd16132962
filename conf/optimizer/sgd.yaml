# SGD with momentum.
_target_: torch.optim.SGD
lr: null  # null keeps the method's
weight_decay: null  # null keeps the method's
momentum: 0.9  # the share of SGD's last update that the next one keeps
nesterov: false  # true uses Nesterov's momentum
