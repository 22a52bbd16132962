# Validates, tests and exports a moving average of the weights.
ema:
  _target_: lightning.pytorch.callbacks.EMAWeightAveraging
  decay: 0.99  # the share of the average that each step keeps
