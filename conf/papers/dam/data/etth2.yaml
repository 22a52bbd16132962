defaults:
  - _series_table
  - _self_

name: etth2
about:
  summary: Load and oil temperature of the second ETT transformer, hourly.
  credit: Zhou et al., Informer (AAAI 2021). CC BY-ND 4.0.
split:
  rows: [8640, 11520, 14400]
source:
  folder: ltsf/ETT-small
  cached_as: etth2
  parts:
    etth2:
      url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTh2.csv
      sha256: a3dc2c597b9218c7ce1cd55eb77b283fd459a1d09d753063f944967dd6b9218b
      rows: 17420
