kind: kernels
batch_size: ${by_scale:8,128,1024}  # of each size
eval_batch_size: 65536
num_workers: 0
val_share: 0.1
test_share: 0.2
test_models: []  # test on these models, in place of a share of every model's kernels
seed: 0
_roles_: {test_models: [names]}
