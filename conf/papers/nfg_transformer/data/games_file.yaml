defaults:
  - _game_files
  - _self_

name: games_file
about:
  summary: Your own games, as Gambit .nfg files, NumPy arrays or tables of agents against each other.
path: ???
agent_column: null  # of a list of pairs; null takes agent, and so on
opponent_column: null  # has the other agent of a pair; null takes opponent
value_column: null  # has the pair's result; null takes value
