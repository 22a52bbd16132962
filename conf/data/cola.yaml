defaults:
  - _labelled_text
  - _self_

name: cola
about:
  summary: CoLA, whether a sentence is grammatical, tested on GLUE's development split.
  credit: Warstadt, Singh and Bowman (2019), from the judgements in linguistics publications.
text_column: sentence
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
labels: {"0": unacceptable, "1": acceptable}
source:
  folder: cola
  hub: nyu-mll/glue
  hub_config: cola
  parts:
    train: {rows: 8551}
    test: {hub_split: validation, rows: 1043}
