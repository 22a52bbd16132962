# The same rate throughout, after any warm-up.
_target_: paperrun.parts.training.schedules.WarmupThenDecay
shape: constant
warmup: 0.0  # share of the steps
