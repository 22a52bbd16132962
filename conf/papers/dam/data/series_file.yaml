defaults:
  - _series_table
  - _self_

name: series_file
_target_: paperrun.data.series.sets.SeriesFile
about:
  summary: Your own time series, wide or long, with any gaps.
path: ???
per_file: false  # each file is a data set of its own, rather than more rows of one
horizons: null
