defaults:
  - _labelled_text
  - _self_

name: mrpc
about:
  summary: MRPC, whether two news sentences are paraphrases, tested on GLUE's development split.
  credit: Dolan and Brockett (2005).
text_column: sentence1
pair_column: sentence2
template: '"{text}" Their meaning is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": different, "1": equivalent}
source:
  folder: mrpc
  hub: nyu-mll/glue
  hub_config: mrpc
  parts:
    train: {rows: 3668}
    test: {hub_split: validation, rows: 408}
