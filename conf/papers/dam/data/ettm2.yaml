defaults:
  - _series_table
  - _self_

name: ettm2
about:
  summary: Load and oil temperature of the second ETT transformer, every 15 minutes.
  credit: Zhou et al., Informer (AAAI 2021). CC BY-ND 4.0.
split:
  rows: [34560, 46080, 57600]
source:
  folder: ltsf/ETT-small
  cached_as: ettm2
  parts:
    ettm2:
      url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTm2.csv
      rows: 69680
