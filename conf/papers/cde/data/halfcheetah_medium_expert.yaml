defaults:
  - _d4rl
  - _self_

name: halfcheetah_medium_expert
about:
  summary: D4RL's halfcheetah-medium-expert-v2, with the paper's sparse rewards.
domain: mujoco
env: HalfCheetah-v4
references: [-280.18, 12135.0]  # [low,high]: the returns that score 0 and 100
sparse: {above: 10703.44}
source:
  folder: d4rl
  cached_as: halfcheetah_medium_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/gym_mujoco_v2/halfcheetah_medium_expert-v2.hdf5"}
