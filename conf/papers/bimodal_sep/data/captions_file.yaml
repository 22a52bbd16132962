defaults:
  - _sounds
  - _self_

name: captions_file
about:
  summary: Your own natural mixtures, as a table of paths and captions.
layout: captions  # which reader takes the files
path: ???
sources: 3
path_column: null  # null takes path, and so on
caption_column: null  # has each clip's caption; null takes caption
phrases_column: null  # has a caption's phrases, one for each source; null takes phrases
