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
    published:
      data: [pdb_m]
      ours:
        - PDB-M is a sister paper's list, and not this paper's 7,243 complexes, and our decoy dimers are not predicted ones.
        - This baseline is our own, and not among the paper's.
  best_of: 1  # build this many trees, and keep the one with the fewest clashes
