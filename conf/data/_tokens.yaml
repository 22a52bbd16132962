defaults:
  - _files
  - _self_

block_size: ${by_scale:32,128,256}  # tokens in a training sequence
batch_size: ${by_scale:4,2,32}  # items in a training step, over all processes
eval_limit: ${by_scale:7,100,null}  # at most this many items of each evaluation set, evenly spaced; null takes all
eval_batch_size: ${by_scale:2,8,32}  # items in a batch of validation, test or prediction
prompt_batch_size: ${by_scale:4,64,128}  # prompts that are continued at once
scored_blocks: ${by_scale:5,32,null}  # a limit for perplexity alone; eval_limit applies too
_roles_: {scored_blocks: [thinning]}
split:
  val: 0.1  # the share that is held out for validation
  test: 0.1  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
  column: null  # a column that names each row's split
  group_column: null  # rows with one value in this column stay in one split
  time_column: null  # split by this column, so that the latest rows are tested
