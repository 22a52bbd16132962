defaults:
  - _series_table
  - _self_

name: office_temperature
about:
  summary: Hourly office temperature, with gaps of up to a week.
  credit: Numenta Anomaly Benchmark (MIT licence).
horizons: [96, 192, 336]
source:
  folder: nab/realKnownCause
  cached_as: office_temperature
  parts:
    office_temperature:
      url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realKnownCause/ambient_temperature_system_failure.csv
      rows: 7267
