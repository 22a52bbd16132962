defaults:
  - _episodes
  - _self_

name: blocks
_target_: paperrun.methods.cosmos.data.BlockPushing
about:
  summary: Block pushing, tested on sets of objects that never met in training (synthetic).
composition: entity  # what the test holds out: entity, team or sticky
grid: 5  # cells along a side of the board
steps: ${by_scale:4,31,31}  # of an episode
train_episodes: ${by_scale:20,3000,3000}  # how many are generated for training
seed: 0  # of the generated data
