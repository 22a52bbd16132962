defaults:
  - _d4rl
  - _self_

name: relocate_expert
about:
  summary: D4RL's relocate-expert-v1.
domain: adroit_expert
env: AdroitHandRelocate-v1
references: [-6.43, 4233.88]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: relocate_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/relocate-expert-v1.hdf5"}
