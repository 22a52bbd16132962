kind: mixture
batch_size: ${by_scale:16,256,1024}
eval_batch_size: ${by_scale:16,1000,10000}
eval_limit: null
num_workers: 0
rows: ${by_scale:64,50000,1000000}  # drawn for training
held_out_rows: ${by_scale:16,2000,10000}
seed: 0  # of the rows, and of a random mixture; null takes the run's seed
