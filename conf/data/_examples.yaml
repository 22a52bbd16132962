# What images and feature tables have. docs/images.md explains each key.
defaults:
  - _files
  - _self_

batch_size: 128  # items in a training step, over all processes
eval_batch_size: ${by_scale:100,1024,1024}  # items in a batch of validation, test or prediction
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
normalise: standard  # to mean 0 and deviation 1; unit: to [0, 1]; symmetric: to [-1, 1]
split:
  val: 0.1  # the share that is held out for validation
  test: 0.1  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
limit:  # a random subset of each split
  train: null  # training items to keep, drawn at random; null keeps all
  val: null  # validation items to keep, drawn at random; null keeps all
  test: null  # test items to keep, drawn at random; null keeps all
