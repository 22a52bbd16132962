# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  name: dam_basis
  _target_: paperrun.methods.dam.baselines.BasisFit
  about:
    summary: Extrapolates DAM's ridge fit, without its network.
    baseline_of: dam
    published:
      ours:
        - This baseline is our own, and not among the paper's.
  ridge: 1.0  # the penalty on the squared coefficients of the fit
  history:
    points: ${by_scale:12,720,720}  # observations drawn as the context of a forecast
    sigma: ${by_scale:20,720,720}  # steps back at which an observation is half as likely to be drawn
    reach: null  # in sigmas; null draws from the whole past
    sampling: long_tail  # or latest, for the last points
    drop: 0.0  # treat this share of the past as missing
