defaults:
  - _game_files
  - _self_

name: gambit_games
about:
  summary: 27 games from textbooks and journals, of 2 to 4 players with 2 to 8 actions.
  credit: The Gambit project's contributed games (GPL-2.0-or-later). Each file names its origin.
source:
  folder: gambit_nfg
  parts:
    2x2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/2x2.nfg"}
    2x2const.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/2x2const.nfg"}
    2x2x2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/2x2x2.nfg"}
    2x2x2x2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/2x2x2x2.nfg"}
    3x3x3.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/3x3x3.nfg"}
    8x2x2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/8x2x2.nfg"}
    8x8.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/8x8.nfg"}
    cent2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/cent2.nfg"}
    coord2.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/coord2.nfg"}
    coord3.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/coord3.nfg"}
    coord333.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/coord333.nfg"}
    csg1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/csg1.nfg"}
    deg1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/deg1.nfg"}
    e04.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/e04.nfg"}
    e07.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/e07.nfg"}
    g1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/g1.nfg"}
    g3.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/g3.nfg"}
    mixdom.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/mixdom.nfg"}
    oneill.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/oneill.nfg"}
    pd.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/pd.nfg"}
    perfect1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/perfect1.nfg"}
    sh3.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/sh3.nfg"}
    sww1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/sww1.nfg"}
    todd1.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/todd1.nfg"}
    vd.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/vd.nfg"}
    yamamoto.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/yamamoto.nfg"}
    zero.nfg: {url: "https://raw.githubusercontent.com/gambitproject/gambit/8883f75/contrib/games/zero.nfg"}
