defaults:
  - _windows
  - etth1@sets.etth1
  - exchange@sets.exchange
  - cluster_cpu@sets.cluster_cpu
  - office_temperature@sets.office_temperature
  - beijing_pm25@sets.beijing_pm25
  - melbourne_temperature@sets.melbourne_temperature
  - _self_

name: series_mix
_target_: paperrun.data.series.sets.SeriesMix
about:
  summary: Six small public sets at once, from 5-minute to daily steps.
_roles_: {"sets.*.source": [address, destination]}
