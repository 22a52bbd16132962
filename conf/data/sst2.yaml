defaults:
  - _labelled_text
  - _self_

name: sst2
about:
  summary: SST-2 film review sentiment, tested on GLUE's development split.
  credit: Socher et al. (2013), with crowd-sourced labels.
text_column: sentence
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": negative, "1": positive}
split:
  val: 0.02
source:
  folder: sst2
  hub: nyu-mll/glue
  hub_config: sst2
  parts:
    train: {names: [train.tsv], rows: 67349}
    test: {names: [dev.tsv], hub_split: validation, rows: 872}
