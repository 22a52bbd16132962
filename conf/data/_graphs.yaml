# What every set of graphs has. The columns are here because any run can predict on any format.
defaults:
  - _files
  - _self_

kind: graphs
batch_size: ${by_scale:8,64,128}  # graphs
eval_batch_size: ${by_scale:7,256,512}
eval_limit: null
split:
  val: 0.1
  test: 0.1
  seed: 0
  stratify: null  # splits keep the classes' proportions, unless this is false
  column: null
  group_column: null
  time_column: null
limit:  # a random subset of each split
  train: null
  val: null
  test: null
anomaly:
  label: null  # the class that is the anomaly, or auto; null keeps the classes
  count: null  # keep a random subset of the anomalies
  normal_count: null
atom_features: ogb  # of SMILES: element, or ogb for the Open Graph Benchmark's nine
node_attributes: true  # use numeric node features where the data has them
skip_invalid: false  # pass over SMILES that cannot be parsed
same_numbering: null  # with from_run: true if numbered node labels mean the same as in that run's TU set
smiles_column: smiles
id_column: id
graph_column: graph
source_column: source
target_column: target
node_column: node
type_column: type
