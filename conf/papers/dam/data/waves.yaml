defaults:
  - _series
  - _self_

name: waves
_target_: paperrun.data.series.synthetic.SyntheticSeries
about:
  summary: Daily, weekly and yearly waves with trend and noise, at three resolutions (synthetic).
channels: ${by_scale:2,4,32}  # series to generate
length: ${by_scale:300,4000,20000}  # steps of each generated series
seed: 0  # of the generated data
horizons: ${by_scale:[6,12],[96,336],[96,192,336,720]}
