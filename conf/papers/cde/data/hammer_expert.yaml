defaults:
  - _d4rl
  - _self_

name: hammer_expert
about:
  summary: D4RL's hammer-expert-v1.
domain: adroit_expert
env: AdroitHandHammer-v1
references: [-274.86, 12794.13]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: hammer_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/hammer-expert-v1.hdf5"}
