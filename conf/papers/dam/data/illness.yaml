defaults:
  - _series_table
  - _self_

name: illness
about:
  summary: Weekly counts of influenza-like illness in the US.
  credit: US Centers for Disease Control and Prevention, as packaged for Autoformer (Wu et al., 2021).
horizons: [24, 36, 48, 60]
source:
  folder: ltsf/illness
  parts:
    illness:
      url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/illness/national_illness.csv
      rows: 966
