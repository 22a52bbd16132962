defaults:
  - _text
  - _self_

name: ag_news
about:
  summary: AG News, as running text.
  credit: Gulli; Zhang, Zhao and LeCun (2015). For non-commercial use.
prefix_words: 10
continuation_words: 30
source:
  folder: ag_news
  hub: fancyzhx/ag_news
  parts:
    train: {names: [train-*.parquet], rows: 120000}
    test: {names: [test-*.parquet], rows: 7600}
