# @package _global_
defaults:
  - nfg_transformer_mlp
  - _self_

method:
  name: equivariant_mlp
  about:
    summary: An MLP on games whose actions are sorted by their mean payoff.
  sort: true  # each player's actions by their mean payoff
