# @package _global_
# What NfgTransformer and its baselines share: the task.
defaults:
  - override /data: random_games

method:
  about:
    paper: >-
      NfgTransformer: Equivariant Representation Learning for Normal-form Games. Liu, Marris, Piliouras, Gemp and
      Heess, ICLR 2024, arXiv:2402.08393.
    kinds: [games]
    parallel: items
    better:
      nash_gap: min
      nash_conv: min
      original_nash_gap: min
      original_nash_conv: min
      mse: min
      completed_mse: min
      spearman: max
    unsupported: {fsdp: its few weights are not worth sharding. Use hardware=ddp.}
    published:
      data: [random_games, disc_games]
  task: ${pick:${data.name},{disc_games:payoff},nash}  # nash, deviation_gain or payoff
