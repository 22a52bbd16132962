defaults:
  - _games
  - _self_

name: disc_games
_target_: paperrun.methods.nfg_transformer.data.SampledGames
about:
  summary: Win rates between agents with strengths and cycles (synthetic).
sampler: disc  # how games are drawn: invariant or disc
shape: ${by_scale:[4,4],[8,8],[16,16]}  # the number of agents, twice
test_games: ${by_scale:8,1000,10000}  # sampled for the test
