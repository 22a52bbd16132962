defaults:
  - _d4rl
  - _self_

name: maze2d_large
about:
  summary: D4RL's maze2d-large-v1.
domain: maze
layout: large
references: [6.7, 273.99]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: maze2d_large
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/maze2d/maze2d-large-sparse-v1.hdf5"}
