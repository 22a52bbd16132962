defaults:
  - _d4rl
  - _self_

name: pen_expert
about:
  summary: D4RL's pen-expert-v1.
domain: adroit_expert
env: AdroitHandPen-v1
references: [96.26, 3076.83]  # [low,high]: the returns that score 0 and 100
source:
  folder: d4rl
  cached_as: pen_expert
  parts:
    stream: {url: "https://rail.eecs.berkeley.edu/datasets/offline_rl/hand_dapg_v1/pen-expert-v1.hdf5"}
