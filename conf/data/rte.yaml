defaults:
  - _labelled_text
  - _self_

name: rte
about:
  summary: RTE, whether one text entails another, tested on GLUE's development split.
  credit: The PASCAL RTE challenges (Dagan et al., 2006, and its successors).
text_column: sentence1
pair_column: sentence2
template: '"{text}" The second is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": entailed, "1": unsupported}
source:
  folder: rte
  hub: nyu-mll/glue
  hub_config: rte
  parts:
    train: {rows: 2490}
    test: {hub_split: validation, rows: 277}
