defaults:
  - _labelled_text
  - _self_

name: ag_news_topics
about:
  summary: AG News, in four topics.
  credit: Gulli; Zhang, Zhao and LeCun (2015). For non-commercial use.
template: '"{text}" It is about {label}.'  # how an example is written, from {text} and {label}
labels: {"0": world, "1": sports, "2": business, "3": science and technology}
source:
  folder: ag_news
  hub: fancyzhx/ag_news
  parts:
    train: {names: [train-*.parquet], rows: 120000}
    test: {names: [test-*.parquet], rows: 7600}
