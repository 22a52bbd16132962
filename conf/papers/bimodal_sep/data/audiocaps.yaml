defaults:
  - _sounds
  - _self_

name: audiocaps
about:
  summary: Your copy of AudioCaps, in the authors' layout.
  credit: Kim et al. (2019). For academic use only.
layout: audiocaps  # which reader takes the files
path: ???
sources: 3
