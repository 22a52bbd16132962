defaults:
  - _labelled_text
  - _self_

name: qqp
about:
  summary: QQP, whether two questions ask the same, tested on GLUE's development split.
  credit: Quora (Iyer, Dandekar and Csernai, 2017).
text_column: question1
pair_column: question2
template: '"{text}" The questions are {label}.'  # how an example is written, from {text} and {label}
labels: {"0": different, "1": duplicates}
split:
  val: 0.01
source:
  folder: qqp
  hub: nyu-mll/glue
  hub_config: qqp
  parts:
    train: {rows: 363846}
    test: {hub_split: validation, rows: 40430}
