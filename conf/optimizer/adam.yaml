# Adam.
_target_: torch.optim.Adam
lr: null  # null keeps the method's
weight_decay: null  # null keeps the method's
betas: [0.9, 0.999]  # the decay rates of the two moments
eps: 1.0e-8  # added to the denominator
