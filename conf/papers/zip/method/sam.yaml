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
  points_per_side: ${by_scale:2,8,32}  # of the grid that SAM is prompted on
  filters:
    predicted_iou: ${by_scale:0.0,0.88,0.88}  # the least quality that SAM itself predicts for a mask
    stability: ${by_scale:0.0,0.95,0.95}  # the least IoU between a mask at a higher and a lower threshold
    box_overlap: 0.7  # of two masks whose boxes have a larger IoU, the better is kept
  clip_model: null  # names each of SAM's masks; null leaves them without a class
  templates: ["a photo of a {}.", "a close-up photo of a {}.", "a photo of a {} far away.", "a photo with several {} in it.", "a snapshot that shows a {}.", "part of a {}.", "a {} among other things."]  # prompts for a class, with {} for its name
