defaults:
  - _transitions
  - _self_

name: transitions_file
_target_: paperrun.methods.cde.data.ExperienceFile
about:
  summary: Your own logged experience, as HDF5 or .npz in D4RL's layout.
path: ???
env: null  # a Gymnasium id, to measure returns in
_roles_: {env: [program]}  # an id like module:Name imports the module
references: null  # [low,high]: the returns that score 0 and 100
