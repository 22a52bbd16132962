defaults:
  - _series_table
  - _self_

name: taxi
about:
  summary: New York taxi passengers, every 30 minutes.
  credit: Numenta Anomaly Benchmark (MIT licence), from the NYC Taxi and Limousine Commission.
source:
  folder: nab/realKnownCause
  cached_as: taxi
  parts:
    taxi:
      url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realKnownCause/nyc_taxi.csv
      rows: 10320
