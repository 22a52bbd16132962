# Stops when `monitor` has not improved by min_delta.
early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  patience: 3  # validations without an improvement, before it acts
  min_delta: 0.0  # the least change that counts as an improvement
