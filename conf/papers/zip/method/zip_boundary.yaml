# @package _global_
defaults:
  - zip
  - _self_

method:
  name: zip_boundary
  about:
    summary: The fragments that pass the boundary test, without SAM.
    baseline_of: zip
  sam_model: null
