# @package _global_
defaults:
  - sam
  - _self_

method:
  name: sam_clip
  about:
    summary: SAM on a grid of points, and then CLIP on each mask's crop.
    baseline_of: zip
  clip_model: ${by_scale:tiny-random-clip,openai/clip-vit-base-patch16,openai/clip-vit-base-patch16}
