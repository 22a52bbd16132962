# The same rate throughout, after any warm-up.
_target_: paperrun.parts.training.schedules.WarmupThenDecay
shape: constant  # constant, cosine or linear, after the warm-up
warmup: 0.0  # share of the steps
