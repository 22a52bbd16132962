# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  name: dam_impute
  _target_: paperrun.methods.dam.imputation.Imputation
  about:
    summary: Fills missing values with DAM's ridge fit, beside linear interpolation.
    baseline_of: dam
    published:
      ours:
        - The periods and the context on both sides are our own, and the ridge is unconfirmed.
  ridge: 1.0  # the penalty on the squared coefficients of the fit
  block: ${by_scale:8,96,96}  # steps filled by one fit
  context: ${by_scale:8,96,96}  # steps that it also sees on each side
  masked: [0.125, 0.25, 0.375, 0.5]  # shares of a block that the test hides
