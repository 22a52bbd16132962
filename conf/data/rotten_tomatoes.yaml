defaults:
  - _labelled_text
  - _self_

name: rotten_tomatoes
about:
  summary: Rotten Tomatoes film review sentiment.
  credit: Pang and Lee (2005).
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": negative, "1": positive}
source:
  folder: rotten_tomatoes
  hub: cornell-movie-review-data/rotten_tomatoes
  parts:
    train: {rows: 8530}
    val: {hub_split: validation, rows: 1066}
    test: {rows: 1066}
