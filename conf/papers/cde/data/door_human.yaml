defaults:
  - _d4rl
  - _self_

name: door_human
about:
  summary: D4RL's door-human-v1.
domain: adroit_human
env: AdroitHandDoor-v1
references: [-56.51, 2880.57]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: door_human
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/door-human-v1.hdf5"}
