defaults:
  - _labelled_text
  - _self_

name: qnli
about:
  summary: QNLI, whether a sentence answers a question, tested on GLUE's development split.
  credit: Wang et al. (2019), from SQuAD (Rajpurkar et al., 2016).
text_column: question
pair_column: sentence
template: '"{text}" The question is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": answered, "1": open}
split:
  val: 0.02
source:
  folder: qnli
  hub: nyu-mll/glue
  hub_config: qnli
  parts:
    train: {rows: 104743}
    test: {hub_split: validation, rows: 5463}
