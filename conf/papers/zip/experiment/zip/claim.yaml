# @package _global_
# The ladder on COCO's first 16 images, with two stand-ins for CLIP's clue (about 20 minutes of one core).
# Nothing is random, so intervals are over images. scale=paper gives the first statement CLIP and all images.
study:
  seeds: [0, 1, 2]
  overrides: [data=coco_val]
  arms:
    zip: {overrides: ["clue=${by_scale:cam,cam,clip}", "backbone=${by_scale:resnet,resnet,clip_resnet}"]}
    sam: {}
    oracle: {overrides: [method=zip, clue=oracle, backbone=resnet]}
    oracle_boundary: {overrides: [method=zip_boundary, clue=oracle, backbone=resnet]}
    oracle_fragments: {overrides: [method=zip_fragments, clue=oracle, backbone=resnet]}
    oracle_clue: {overrides: [method=zip_clue, clue=oracle, backbone=resnet]}
    cam: {overrides: [method=zip, clue=cam, backbone=resnet]}
    cam_boundary: {overrides: [method=zip_boundary, clue=cam, backbone=resnet]}
    cam_fragments: {overrides: [method=zip_fragments, clue=cam, backbone=resnet]}
  statements:
    - text: With CLIP RN50x64, Zip has a higher class-agnostic AP than SAM alone.
      metric: test/agnostic_mask_ap
      arm: zip
      against: sam
      above: 0
      unit: items
      requires: {method.backbone.model: timm/resnet50x64_clip.openai, method.clue.name: clip}
    - {text: "With the oracle clue, the boundary test raises AP50.", metric: test/mask_ap50, arm: oracle_boundary, against: oracle_fragments, above: 0, unit: items}
    - {text: "With the oracle clue, SAM raises AP50.", metric: test/mask_ap50, arm: oracle, against: oracle_boundary, above: 0, unit: items}
    - {text: "With activation maps, the boundary test raises AP50.", metric: test/mask_ap50, arm: cam_boundary, against: cam_fragments, above: 0, unit: items}
    - {text: "With activation maps, SAM raises AP50.", metric: test/mask_ap50, arm: cam, against: cam_boundary, above: 0, unit: items}
