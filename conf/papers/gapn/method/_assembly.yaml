# @package _global_
# What GAPN and its baselines share.
defaults:
  - override /data: generated_complexes

method:
  _target_: paperrun.methods.gapn.baselines.Rule
  about:
    paper: >-
      Deep Reinforcement Learning for Modelling Protein Complexes. Gao, Feng, You, Zi, Zhou, Zhang and Li, ICLR 2024,
      arXiv:2405.02299.
    kinds: [complexes]
    extras: {proteins: gemmi}
    parallel: items
    better: {tm_score: max, rmsd: min, clashes: min, complete: max, median_tm_score: max, median_rmsd: min}
    unsupported: {fsdp: it has few weights or none.}
  best_of: 1  # build this many trees, and keep the one with the fewest clashes
