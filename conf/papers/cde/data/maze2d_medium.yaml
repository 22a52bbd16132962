defaults:
  - _d4rl
  - _self_

name: maze2d_medium
about:
  summary: D4RL's maze2d-medium-v1.
domain: maze
layout: medium
references: [13.13, 277.39]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: maze2d_medium
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/maze2d/maze2d-medium-sparse-v1.hdf5"}
