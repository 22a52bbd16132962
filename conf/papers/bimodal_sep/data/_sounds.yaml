defaults:
  - _files
  - _self_

_target_: paperrun.methods.bimodal_sep.data.Sounds
kind: sounds
singles_path: null  # class folders of single sources from elsewhere, for the supervised part
query: null  # in stage=predict, the words for the sound to take out
_roles_: {query: [text]}
rate: ${by_scale:8000,8000,16000}  # samples a second, to which all audio is brought
samples: ${by_scale:240,1984,131070}  # of a training crop
test_samples: ${by_scale:1024,8128,131070}  # also the window in which recordings are separated
sources: 2  # K: in each training mixture, or phrases of each caption
rms: ${by_scale:0.2,0.2,null}  # every crop is brought to this level
val_pairs: ${by_scale:2,20,200}  # mixtures of two sources in validation
test_pairs: ${by_scale:4,100,1000}  # where the data lists none
split:
  val: 0.1  # the share that is held out for validation
  test: 0.15  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
batch_size: ${by_scale:2,4,16}  # items in a training step, over all processes
eval_batch_size: ${by_scale:2,10,8}  # items in a batch of validation, test or prediction
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
