kind: mixture
batch_size: ${by_scale:16,256,1024}  # items in a training step, over all processes
eval_batch_size: ${by_scale:16,1000,10000}  # items in a batch of validation, test or prediction
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
num_workers: 0  # processes that load batches; 0 loads them in the run's own
rows: ${by_scale:64,50000,1000000}  # drawn for training
held_out_rows: ${by_scale:16,2000,10000}  # drawn for validation and the test
seed: 0  # of the rows, and of a random mixture; null takes the run's seed
