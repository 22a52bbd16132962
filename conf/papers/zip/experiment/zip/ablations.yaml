# @package _global_
# Backbones and layers for the clusters, under the oracle clue and without SAM.
study:
  seeds: [0, 1, 2]
  overrides: [method=zip_boundary, data=coco_val, clue=oracle]
  arms:
    clip_stage_3: {overrides: [backbone=clip_resnet]}
    clip_stage_2: {overrides: [backbone=clip_resnet, method.backbone.layer=2]}
    clip_stage_4: {overrides: [backbone=clip_resnet, method.backbone.layer=4]}
    resnet: {overrides: [backbone=resnet]}
    dinov2: {overrides: [backbone=dinov2]}
    seeded_in_the_clue: {overrides: [backbone=clip_resnet, method.clusters.start=clue]}
  statements:
    - {text: CLIP's third stage is its best., metric: test/mask_ap50, arm: clip_stage_3, against: [clip_stage_2, clip_stage_4], above: 0, unit: items}
    - {text: It beats other backbones., metric: test/mask_ap50, arm: clip_stage_3, against: [resnet, dinov2], above: 0, unit: items}
