defaults:
  - _labelled_text
  - _self_

name: mmlu
_target_: paperrun.data.text.labelled.MultipleChoiceData
about:
  summary: MMLU, with five fixed examples per subject.
  credit: Hendrycks et al. (2021), MIT licence.
text_column: question
label_column: answer
template: "{text}\nAnswer: {label}\n"  # how an example is written, from {text} and {label}
labels: {"0": A, "1": B, "2": C, "3": D}
shots: 5
selection: fixed
pool_limit: null
source:
  folder: mmlu
  hub: cais/mmlu
  hub_config: all
  parts:
    train: {hub_split: dev, rows: 285}
    val: {hub_split: validation, rows: 1531}
    test: {rows: 14042}
