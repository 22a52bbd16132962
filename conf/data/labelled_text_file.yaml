defaults:
  - _labelled_text
  - _self_

name: labelled_text_file
about:
  summary: Your own texts with class labels.
path: ???
val_path: null
test_path: null
client_column: null  # who holds each row, for federated methods
examples_path: null  # the labelled texts to show, when all of data.path is predicted on or tested
template: '"{text}" It is {label}.'
