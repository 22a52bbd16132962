defaults:
  - _sounds
  - _self_

name: captions_file
about:
  summary: Your own natural mixtures, as a table of paths and captions.
layout: captions
path: ???
sources: 3
path_column: null  # null takes path, and so on
caption_column: null
phrases_column: null
