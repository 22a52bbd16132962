kind: series
num_workers: 0  # processes that load batches; 0 loads them in the run's own
batch_size: 32  # windows, each of one series
eval_batch_size: ${by_scale:8,64,64}  # items in a batch of validation, test or prediction
eval_limit: ${by_scale:11,20000,null}  # windows of each data set; 20,000 covers all of ETTh's
val_limit: ${by_scale:5,512,8192}  # a lower limit for validation alone
