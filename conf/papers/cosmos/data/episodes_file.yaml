defaults:
  - _files
  - _episodes
  - _self_

name: episodes_file
_target_: paperrun.methods.cosmos.data.EpisodeFiles
about:
  summary: Your own episodes, as arrays of frames and actions.
path: ???
test_path: null  # episodes with held-out compositions; without them, a share of data.path is tested
ids: 5  # of the objects that actions can name
vocabulary:  # each attribute's values
  colour: [red, lime, blue, yellow, magenta]
  shape: [circle, triangle, square, cross, ring]
_roles_: {vocabulary: [names]}
split:
  val: 0.1  # the share that is held out for validation
  test: 0.15  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
