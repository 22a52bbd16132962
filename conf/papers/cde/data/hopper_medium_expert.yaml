defaults:
  - _d4rl
  - _self_

name: hopper_medium_expert
about:
  summary: D4RL's hopper-medium-expert-v2, with the paper's sparse rewards.
domain: mujoco
env: Hopper-v4
references: [-20.27, 3234.3]  # [low,high]: the returns that score 0 and 100
sparse: {above: 3561.87}
source:
  folder: d4rl
  cached_as: hopper_medium_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/gym_mujoco_v2/hopper_medium_expert-v2.hdf5"}
