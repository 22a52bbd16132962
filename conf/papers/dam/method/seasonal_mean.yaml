# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  name: seasonal_mean
  _target_: paperrun.methods.dam.baselines.Seasonal
  about:
    summary: The mean of the last seasons, such as of each hour of the last 14 days.
    baseline_of: dam
    published:
      ours:
        - This baseline is our own, and not among the paper's.
  summary: mean  # latest repeats the last season; mean averages several
  season: null  # in steps; null takes a day, or a week of days, or a year
  seasons: 14  # how many past seasons are averaged
