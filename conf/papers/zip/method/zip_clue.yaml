# @package _global_
defaults:
  - zip
  - _self_

method:
  name: zip_clue
  about:
    summary: The connected pieces of the clue alone.
    baseline_of: zip
  selection:
    fragments: false
  sam_model: null
