# @package _global_
defaults:
  - zip
  - _self_

method:
  name: zip_fragments
  about:
    summary: The fragments under the clue, without the boundary test or SAM.
    baseline_of: zip
  selection:
    max_boundary_score: null
  sam_model: null
