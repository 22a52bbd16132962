kind: kernels
batch_size: ${by_scale:8,128,1024}  # of each size
eval_batch_size: 65536  # items in a batch of validation, test or prediction
num_workers: 0  # processes that load batches; 0 loads them in the run's own
val_share: 0.1  # of the kernels, held out for validation
test_share: 0.2  # of the kernels, held out for the test
test_models: []  # test on these models, in place of a share of every model's kernels
seed: 0  # of the split, and of generated kernels
_roles_: {test_models: [names]}
