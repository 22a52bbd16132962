kind: angles
path: null
num_workers: 0
batch_size: ${by_scale:5,128,128}  # rows of the distance matrix
eval_limit: ${by_scale:17,null,null}  # measures
pairs: ${by_scale:50,3000,3000}  # compared with exact circular transport
