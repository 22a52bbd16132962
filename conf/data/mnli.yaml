defaults:
  - _labelled_text
  - _self_

name: mnli
about:
  summary: MultiNLI, how a hypothesis stands to a premise, tested on GLUE's matched development split.
  credit: Williams, Nangia and Bowman (2018), with crowd-sourced labels.
text_column: premise
pair_column: hypothesis
template: '"{text}" The second is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": entailed, "1": neutral, "2": contradicted}
split:
  val: 0.01
source:
  folder: mnli
  hub: nyu-mll/glue
  hub_config: mnli
  parts:
    train: {rows: 392702}
    test: {hub_split: validation_matched, rows: 9815}
