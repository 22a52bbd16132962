# @package method.embedding
# A small network, trained on the spot on labelled single sources against a text encoder's vectors.
defaults:
  - auto
  - _self_

name: small
