# A linear warm-up, then a cosine.
_target_: paperrun.parts.training.schedules.WarmupThenDecay
shape: cosine  # constant, cosine or linear, after the warm-up
warmup: 0.05  # share of the steps
final: 0.0  # share of the rate that is left at the end
