# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  name: seasonal_naive
  _target_: paperrun.methods.dam.baselines.Seasonal
  about:
    summary: Repeats the last season.
    baseline_of: dam
    published:
      ours:
        - This baseline is our own, and not among the paper's.
  summary: latest  # latest repeats the last season; mean averages several
  season: null  # in steps; null takes a day, or a week of days, or a year. 1 repeats the last value
  seasons: 14  # how far back to look where the last season has a gap
