# Lowers the rate when `monitor` stops improving.
_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
factor: 0.5  # what the rate is multiplied by
patience: 3  # validations without an improvement, before it acts
min_lr: 0.0  # the rate is never lowered below this
