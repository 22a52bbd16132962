defaults:
  - _text
  - _self_

name: text_file
about:
  summary: Your own plain text, or a table with a text column.
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
