defaults:
  - _series_table
  - _self_

name: exchange
about:
  summary: Eight daily exchange rates. The dates are the packagers', not the trading days.
  credit: Lai et al., LSTNet (2018), as packaged for Autoformer (Wu et al., 2021).
source:
  folder: ltsf/exchange_rate
  parts:
    exchange:
      url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/exchange_rate/exchange_rate.csv
      rows: 7588
