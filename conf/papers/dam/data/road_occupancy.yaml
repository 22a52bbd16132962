defaults:
  - _series_table
  - _self_

name: road_occupancy
about:
  summary: Occupancy of a road sensor at irregular moments, typically 5 minutes apart.
  credit: Numenta Anomaly Benchmark (MIT licence), from the Minnesota Department of Transportation.
horizons: [96, 192]
source:
  folder: nab/realTraffic
  cached_as: road_occupancy
  parts:
    road_occupancy:
      url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realTraffic/occupancy_6005.csv
      rows: 2380
