defaults:
  - _windows
  - etth1@sets.etth1
  - etth2@sets.etth2
  - ettm1@sets.ettm1
  - ettm2@sets.ettm2
  - electricity@sets.electricity
  - traffic@sets.traffic
  - weather@sets.weather
  - exchange@sets.exchange
  - _self_

name: ltsf_mix
_target_: paperrun.data.series.sets.SeriesMix
about:
  summary: The eight standard long-horizon sets that DAM's paper trains and scores on, at once.
_roles_: {"sets.*.source": [address, destination]}
