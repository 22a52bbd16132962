defaults:
  - _labelled_text
  - _self_

name: labelled_text_file
about:
  summary: Your own texts with class labels.
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
client_column: null  # who holds each row, for federated methods
examples_path: null  # the labelled texts to show, when all of data.path is predicted on or tested
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
