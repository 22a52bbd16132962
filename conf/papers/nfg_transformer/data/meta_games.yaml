defaults:
  - _game_files
  - _self_

name: meta_games
about:
  summary: Results of 10 simulated soccer teams, and of 43 bots at repeated rock, paper, scissors.
  credit: OpenSpiel's paper data (DeepMind, Apache-2.0).
source:
  folder: meta_games
  parts:
    soccer:
      url: https://raw.githubusercontent.com/google-deepmind/open_spiel/297580e6798ab0dc3332446694dc3ab7bf65d906/open_spiel/data/paper_data/response_graph_ucb/soccer.txt
    bots:
      url: https://raw.githubusercontent.com/google-deepmind/open_spiel/a7740f4a7bd27125e885f72f52610a21c7d2e50c/open_spiel/data/paper_data/pbe_rrps/bot_table_file.txt
