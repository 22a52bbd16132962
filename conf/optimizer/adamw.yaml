# Adam with decoupled weight decay.
_target_: torch.optim.AdamW
lr: null  # null keeps the method's
weight_decay: null  # null keeps the method's
betas: [0.9, 0.999]
eps: 1.0e-8
