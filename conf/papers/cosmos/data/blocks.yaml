defaults:
  - _episodes
  - _self_

name: blocks
_target_: paperrun.methods.cosmos.data.BlockPushing
about:
  summary: Block pushing, tested on sets of objects that never met in training (synthetic).
composition: entity
grid: 5
steps: ${by_scale:4,31,31}  # of an episode
train_episodes: ${by_scale:20,3000,3000}
seed: 0
