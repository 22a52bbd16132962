defaults:
  - _game_files
  - _self_

name: games_file
about:
  summary: Your own games, as Gambit .nfg files, NumPy arrays or tables of agents against each other.
path: ???
