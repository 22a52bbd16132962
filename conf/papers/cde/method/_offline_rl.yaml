# @package _global_
# What CDE and its baselines share.
defaults:
  - override /data: maze_umaze

method:
  about:
    paper: >-
      Learning from Sparse Offline Datasets via Conservative Density Estimation. Cen, Liu, Wang, Yao, Lam and Zhao,
      ICLR 2024, arXiv:2401.08819.
    kinds: [transitions]
    parallel: gradients
    better: {return: max, recent_return: max, score: max, recent_score: max, success: max}
    unsupported: {fsdp: its few weights are not worth sharding. Use hardware=ddp.}
    published:
      data: [maze2d_umaze, maze2d_medium, maze2d_large, pen_human, door_human, hammer_human, relocate_human,
             pen_expert, door_expert, hammer_expert, relocate_expert, halfcheetah_medium, walker2d_medium, hopper_medium,
             halfcheetah_medium_expert, walker2d_medium_expert, hopper_medium_expert]
      ours:
        - Returns are measured in Gymnasium's simulators, and not in D4RL's own.
  width: ${by_scale:8,64,256}  # of the two hidden layers
  lr: ${by_scale:1.0e-3,1.0e-3,3.0e-4}  # the learning rate

trainer:
  max_steps: ${by_scale:4,10000,${pick:${data.domain},{maze:100000,mujoco:500000},200000}}
  val_check_interval: ${by_scale:2,1000,1000}
  log_every_n_steps: ${by_scale:1,50,100}
