defaults:
  - _d4rl
  - _self_

name: walker2d_medium_expert
about:
  summary: D4RL's walker2d-medium-expert-v2, with the paper's sparse rewards.
domain: mujoco
env: Walker2d-v4
references: [1.63, 4592.3]  # [low,high]: the returns that score 0 and 100
sparse: {above: 4924.76}
source:
  folder: d4rl
  cached_as: walker2d_medium_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/gym_mujoco_v2/walker2d_medium_expert-v2.hdf5"}
