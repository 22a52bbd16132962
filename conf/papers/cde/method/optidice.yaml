# @package _global_
defaults:
  - cde
  - _self_

method:
  name: optidice
  about:
    summary: CDE without the constraint on unseen actions or the success mask.
    baseline_of: cde
    published:
      ours:
        - Returns are measured in Gymnasium's simulators, and not in D4RL's own.
        - This is an ablation of CDE. OptiDICE's own code has a longer schedule and an absorbing state.
  objective:
    zeta: 1.0
  success_mask: false
