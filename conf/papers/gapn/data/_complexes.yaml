defaults:
  - _files
  - _self_

kind: complexes
batch_size: ${by_scale:4,32,64}  # episodes in a round
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
seed: 0  # of the chains' order and of made-up dimers
