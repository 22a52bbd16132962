defaults:
  - _graphs
  - _self_

name: edges_folder
_target_: paperrun.data.graphs.sets.EdgesFolder
about:
  summary: Your own graphs, as tables of edges, graphs and, optionally, nodes.
path: ???
task: classification  # or multilabel or regression
label_column: label  # for multilabel and regression, also a list
