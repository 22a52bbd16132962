# @package _global_
defaults:
  - _segmenter
  - _self_

method:
  name: sam
  about:
    summary: SAM on a grid of points. It names nothing.
    baseline_of: zip
    published:
      ours:
        - The grid and the filters are SAM's defaults, and are not confirmed from the paper.
  _target_: paperrun.methods.zip.baselines.SegmentEverything
  points_per_side: ${by_scale:2,8,32}
  filters:
    predicted_iou: ${by_scale:0.0,0.88,0.88}
    stability: ${by_scale:0.0,0.95,0.95}
    box_overlap: 0.7
  clip_model: null
  templates: ["a photo of a {}.", "a close-up photo of a {}.", "a photo of a {} far away.", "a photo with several {} in it.", "a snapshot that shows a {}.", "part of a {}.", "a {} among other things."]
