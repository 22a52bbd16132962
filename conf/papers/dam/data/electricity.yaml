defaults:
  - _series_table
  - _self_

name: electricity
about:
  summary: Hourly electricity use of 321 customers.
  credit: UCI ElectricityLoadDiagrams, as packaged for Autoformer (Wu et al., 2021).
source:
  folder: ltsf/electricity
  parts:
    electricity:
      url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/electricity/electricity.csv
      rows: 26304
