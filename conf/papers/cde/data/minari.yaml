defaults:
  - _transitions
  - _self_

name: minari
_target_: paperrun.methods.cde.data.Minari
about:
  summary: A Minari data set, by its id.
  extras: {rl: minari}
id: D4RL/pointmaze/umaze-v2
