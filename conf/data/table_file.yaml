defaults:
  - _examples
  - _self_

name: table_file
_target_: paperrun.data.examples.table.FeatureTable
kind: table
about:
  summary: Your own table of numeric and categorical features, with a class for each row.
path: ???
val_path: null
test_path: null
label_column: label  # null for a table without classes
id_column: id  # may be absent; rows are then known by their number
client_column: client  # whose row it is; may be absent
categorical: []  # columns of numbers that are codes
ignore: []  # columns that are not features
max_categories: 100
_roles_: {categorical: [names], ignore: [names]}
split:
  column: null
  group_column: null
  time_column: null
