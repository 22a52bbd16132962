defaults:
  - _transitions
  - _self_

name: minari
_target_: paperrun.methods.cde.data.Minari
about:
  summary: A Minari data set, by its id.
  extras: {rl: minari}
id: D4RL/pointmaze/umaze-v2  # the data set's name in Minari
env_packages: null  # whose environments and wrappers the data set may name, besides Gymnasium's own environments
_roles_: {id: [address, destination], env_packages: [program]}
