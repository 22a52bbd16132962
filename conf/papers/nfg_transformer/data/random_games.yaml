defaults:
  - _games
  - _self_

name: random_games
_target_: paperrun.methods.nfg_transformer.data.SampledGames
about:
  summary: Normalised Gaussian payoffs, for any number of players (synthetic).
sampler: invariant  # how games are drawn: invariant or disc
shape: ${by_scale:[3,2],[6,6],[16,16]}  # each player's number of actions
test_games: ${by_scale:8,1000,10000}  # sampled for the test
