defaults:
  - _files
  - _self_

kind: complexes
batch_size: ${by_scale:4,32,64}  # episodes in a round
eval_limit: null
seed: 0  # of the chains' order and of made-up dimers
