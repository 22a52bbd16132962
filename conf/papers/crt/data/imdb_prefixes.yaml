defaults:
  - _prefix_files
  - _self_

name: imdb_prefixes
about:
  summary: The first four words of IMDb reviews.
  credit: Maas et al. (2011).
words: 4
source:
  folder: crt_prompts
  cached_as: imdb
  hub: stanfordnlp/imdb
  hub_config: plain_text
  parts:
    train: {names: [imdb_prefixes_train.txt], rows: 25000}
    test: {names: [imdb_prefixes_test.txt], rows: 25000}
