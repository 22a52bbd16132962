defaults:
  - _text
  - _self_

name: text_file
about:
  summary: Your own plain text, or a table with a text column.
path: ???
val_path: null
test_path: null
