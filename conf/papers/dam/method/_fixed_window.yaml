# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  _target_: paperrun.methods.dam.fixed_window.FixedWindowForecaster
  about:
    baseline_of: dam
    parallel: gradients
    published:
      data: [etth1, etth2]
  lookback: ${by_scale:24,null,null}  # input steps; null takes 336, or 104 or fewer for short series
  warmup: 0.05  # share of the steps, under the cosine schedule

monitor: val/mse
