defaults:
  - _sounds
  - _self_

name: recording
about:
  summary: Your own recordings and a query, for stage=predict.
layout: captions  # which reader takes the files
path: ???
query: ???
