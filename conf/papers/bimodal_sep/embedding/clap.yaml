# @package method.embedding
# CLAP, from the Hub or a folder.
defaults:
  - auto
  - _self_

name: clap
