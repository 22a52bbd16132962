# @package _global_
defaults:
  - sam
  - _self_

method:
  name: sam_clip
  about:
    summary: SAM on a grid of points, and then CLIP on each mask's crop.
    baseline_of: zip
    published:
      ours:
        - The grid and the filters are SAM's defaults, and the prompt templates are our own.
  clip_model: ${by_scale:tiny-random-clip,openai/clip-vit-base-patch16,openai/clip-vit-base-patch16}
