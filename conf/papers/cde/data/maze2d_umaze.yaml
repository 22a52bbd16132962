defaults:
  - _d4rl
  - _self_

name: maze2d_umaze
about:
  summary: D4RL's maze2d-umaze-v1.
domain: maze
layout: umaze
references: [23.85, 161.86]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: maze2d_umaze
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/maze2d/maze2d-umaze-sparse-v1.hdf5"}
