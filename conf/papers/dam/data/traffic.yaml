defaults:
  - _series_table
  - _self_

name: traffic
about:
  summary: Hourly occupancy at 862 freeway sensors around San Francisco.
  credit: Caltrans PeMS, as packaged for Autoformer (Wu et al., 2021).
source:
  folder: ltsf/traffic
  parts:
    traffic:
      url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/traffic/traffic.csv
      rows: 17544
