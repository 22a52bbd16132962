defaults:
  - _labelled_text
  - _self_

name: subj
about:
  summary: Subjective and objective sentences about films.
  credit: Pang and Lee (2004).
label_column: label_text
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
source:
  folder: subj
  hub: SetFit/subj
  parts:
    train: {}
    test: {}
