defaults:
  - _d4rl
  - _self_

name: relocate_human
about:
  summary: D4RL's relocate-human-v1.
domain: adroit_human
env: AdroitHandRelocate-v1
references: [-6.43, 4233.88]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: relocate_human
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/relocate-human-v1.hdf5"}
