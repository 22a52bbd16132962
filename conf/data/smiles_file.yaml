defaults:
  - _graphs
  - _self_

name: smiles_file
_target_: paperrun.data.graphs.sets.SmilesFile
about:
  summary: Your own molecules, as a table of SMILES and labels.
  extras: {chem: rdkit}
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
task: classification  # or multilabel or regression
label_column: label  # for multilabel and regression, also a list
