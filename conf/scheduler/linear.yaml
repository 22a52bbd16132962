# A linear warm-up, then a straight line down.
_target_: paperrun.parts.training.schedules.WarmupThenDecay
shape: linear  # constant, cosine or linear, after the warm-up
warmup: 0.05  # share of the steps
final: 0.0  # share of the rate that is left at the end
