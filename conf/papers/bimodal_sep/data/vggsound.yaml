defaults:
  - _sounds
  - _self_

name: vggsound
about:
  summary: Your copy of VGGSound, in the authors' layout.
  credit: Chen et al. (2020), CC BY 4.0. Each video stays its owner's.
layout: music  # which reader takes the files
path: ???
