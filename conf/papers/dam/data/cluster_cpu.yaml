defaults:
  - _series_table
  - _self_

name: cluster_cpu
about:
  summary: Mean CPU use of a cloud cluster, every 5 minutes.
  credit: Numenta Anomaly Benchmark (MIT licence).
source:
  folder: nab/realKnownCause
  cached_as: cluster_cpu
  parts:
    cluster_cpu:
      url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realKnownCause/cpu_utilization_asg_misconfiguration.csv
      rows: 18050
