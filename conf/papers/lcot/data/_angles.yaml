kind: angles
path: null  # your file, glob or folder; for a named set, a folder with a copy of it
num_workers: 0  # processes that load batches; 0 loads them in the run's own
batch_size: ${by_scale:5,128,128}  # rows of the distance matrix
eval_limit: ${by_scale:17,null,null}  # at most this many distributions are evaluated
pairs: ${by_scale:50,3000,3000}  # compared with exact circular transport
