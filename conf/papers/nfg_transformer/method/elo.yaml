# @package _global_
defaults:
  - _games
  - _self_
  - override /data: disc_games

method:
  name: elo
  _target_: paperrun.methods.nfg_transformer.module.Elo
  about:
    summary: One rating for each agent, fitted to a table's known win rates.
    baseline_of: nfg_transformer
    published:
      data: [disc_games]
      ours:
        - The ridge and the fitting of the ratings are our own.
  task: payoff
  cycles: 0  # pairs of extra dimensions, each of which can hold a cycle such as rock, paper, scissors
  ridge: 1.0  # on the squared parameters
  steps: ${by_scale:20,300,1000}  # of Adam, to fit the ratings
  starts: 1  # fits from other first values, of which the best is kept
