defaults:
  - _files
  - _series
  - _self_

_target_: paperrun.data.series.sets.NamedSeries
time_column: null  # a name, [date,time] or [year,month,day,hour]; null finds it
time_unit: null  # ms, s, min, h or day, if times are plain numbers
id_column: null  # names the series of a long table; null finds id, unique_id, series and the like
value_columns: null  # null takes all the other columns
duplicates: refuse  # other values at the same time: refuse, mean, sum or last
times_path: null  # a table of the times to forecast, instead of a horizon
