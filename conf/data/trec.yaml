defaults:
  - _labelled_text
  - _self_

name: trec
_target_: paperrun.data.text.labelled.TrecData
about:
  summary: TREC questions, in six classes.
  credit: Labelled by Xin Li and Dan Roth (2002). Distributed for research.
template: '"{text}" It is about {label}.'  # how an example is written, from {text} and {label}
labels:
  ABBR: abbreviation
  ENTY: entity
  DESC: description and abstract concept
  HUM: human being
  LOC: location
  NUM: numeric value
split:
  val: 0.02
source:
  folder: trec
  encoding: latin-1
  parts:
    train: {url: "https://cogcomp.seas.upenn.edu/Data/QA/QC/train_5500.label", rows: 5452}
    test: {url: "https://cogcomp.seas.upenn.edu/Data/QA/QC/TREC_10.label", rows: 500}
