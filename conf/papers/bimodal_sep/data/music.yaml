defaults:
  - _sounds
  - _self_

name: music
about:
  summary: Your copy of MUSIC, in the authors' layout.
  credit: Zhao et al. (2018).
layout: music  # which reader takes the files
path: ???
