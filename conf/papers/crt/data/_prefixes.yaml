defaults:
  - _files
  - _self_

_target_: paperrun.methods.crt.data.Prefixes
kind: prefixes
task: continuation  # the case is the prefix and what follows; or instruction, the next item of a list
batch_size: ${by_scale:4,32,128}  # cases in an iteration
eval_limit: ${by_scale:8,32,1024}  # cases that the final policy writes
