defaults:
  - _d4rl
  - _self_

name: door_expert
about:
  summary: D4RL's door-expert-v1.
domain: adroit_expert
env: AdroitHandDoor-v1
references: [-56.51, 2880.57]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: door_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/door-expert-v1.hdf5"}
