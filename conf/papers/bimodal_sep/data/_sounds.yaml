defaults:
  - _files
  - _self_

_target_: paperrun.methods.bimodal_sep.data.Sounds
kind: sounds
singles_path: null  # class folders of single sources from elsewhere, for the supervised part
query: null
_roles_: {query: [text]}
rate: ${by_scale:8000,8000,16000}
samples: ${by_scale:240,1984,131070}  # of a training crop
test_samples: ${by_scale:1024,8128,131070}  # also the window in which recordings are separated
sources: 2  # K: in each training mixture, or phrases of each caption
rms: ${by_scale:0.2,0.2,null}  # every crop is brought to this level
val_pairs: ${by_scale:2,20,200}
test_pairs: ${by_scale:4,100,1000}  # where the data lists none
split:
  val: 0.1
  test: 0.15
  seed: 0
batch_size: ${by_scale:2,4,16}
eval_batch_size: ${by_scale:2,10,8}
eval_limit: null
