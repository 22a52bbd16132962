# What every set of graphs has. The columns are here because any run can predict on any format.
defaults:
  - _files
  - _self_

kind: graphs
batch_size: ${by_scale:8,64,128}  # graphs in a training step, over all processes
eval_batch_size: ${by_scale:7,256,512}  # items in a batch of validation, test or prediction
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
split:
  val: 0.1  # the share that is held out for validation
  test: 0.1  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
  stratify: null  # splits keep the classes' proportions, unless this is false
  column: null  # a column that names each row's split
  group_column: null  # rows with one value in this column stay in one split
  time_column: null  # split by this column, so that the latest rows are tested
limit:  # a random subset of each split
  train: null  # training items to keep, drawn at random; null keeps all
  val: null  # validation items to keep, drawn at random; null keeps all
  test: null  # test items to keep, drawn at random; null keeps all
anomaly:
  label: null  # the class that is the anomaly, or auto; null keeps the classes
  count: null  # keep a random subset of the anomalies
  normal_count: null  # keep a random subset of the normal graphs
atom_features: ogb  # of SMILES: element, or ogb for the Open Graph Benchmark's nine
node_attributes: true  # use numeric node features where the data has them
skip_invalid: false  # pass over SMILES that cannot be parsed
same_numbering: null  # with from_run: true if numbered node labels mean the same as in that run's TU set
smiles_column: smiles  # has each molecule's SMILES
id_column: id  # has each item's name
graph_column: graph  # says which graph an edge or a node belongs to
source_column: source  # has an edge's first node
target_column: target  # has an edge's second node
node_column: node  # has a node's name
type_column: type  # has a node's or an edge's type
