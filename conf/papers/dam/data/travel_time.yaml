defaults:
  - _series_table
  - _self_

name: travel_time
about:
  summary: Road travel times at irregular moments, typically 10 minutes apart.
  credit: Numenta Anomaly Benchmark (MIT licence), from the Minnesota Department of Transportation.
horizons: [96, 192]
source:
  folder: nab/realTraffic
  cached_as: travel_time
  parts:
    travel_time:
      url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realTraffic/TravelTime_387.csv
      rows: 2500
