# Lowers the rate when `monitor` stops improving.
_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
factor: 0.5
patience: 3  # validations
min_lr: 0.0
