defaults:
  - _examples
  - _self_

name: table_file
_target_: paperrun.data.examples.table.FeatureTable
kind: table
about:
  summary: Your own table of numeric and categorical features, with a class for each row.
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
label_column: label  # null for a table without classes
id_column: id  # may be absent; rows are then known by their number
client_column: client  # whose row it is; may be absent
categorical: []  # columns of numbers that are codes
ignore: []  # columns that are not features
max_categories: 100  # the most distinct values in a categorical column
_roles_: {categorical: [names], ignore: [names]}
split:
  column: null  # a column that names each row's split
  group_column: null  # rows with one value in this column stay in one split
  time_column: null  # split by this column, so that the latest rows are tested
