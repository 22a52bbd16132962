defaults:
  - _files
  - _self_

block_size: ${by_scale:32,128,256}  # tokens
batch_size: ${by_scale:4,2,32}
eval_limit: ${by_scale:7,100,null}
eval_batch_size: ${by_scale:2,8,32}
prompt_batch_size: ${by_scale:4,64,128}
scored_blocks: ${by_scale:5,32,null}  # a limit for perplexity alone; eval_limit applies too
_roles_: {scored_blocks: [thinning]}
split:
  val: 0.1
  test: 0.1
  seed: 0
  column: null
  group_column: null
  time_column: null
