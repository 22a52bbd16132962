defaults:
  - _series_table
  - _self_

name: etth1
about:
  summary: Load and oil temperature of the first ETT transformer, hourly.
  credit: Zhou et al., Informer (AAAI 2021). CC BY-ND 4.0.
split:
  rows: [8640, 11520, 14400]
source:
  folder: ltsf/ETT-small
  cached_as: etth1
  parts:
    etth1:
      url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTh1.csv
      sha256: f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066
      rows: 17420
