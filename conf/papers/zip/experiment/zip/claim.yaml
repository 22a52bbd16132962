# @package _global_
# Zip with CLIP RN50 at 2048 pixels against SAM's own 32 x 32 grid, on 50 COCO images (about 2 hours of one core).
# Nothing is random, so intervals are over images. scale=paper takes RN50x64, the ViT's clue and all images.
study:
  seeds: 3
  overrides: [data=coco_val, "data.test_images=${by_scale:2,50,'null'}"]
  arms:
    zip: {deterministic: true, overrides: [&clue "clue=${by_scale:clip_resnet,clip_resnet,clip}", &side "method.backbone.side=${by_scale:128,2048,2048}"]}
    sam: {deterministic: true, overrides: ["method.points_per_side=${by_scale:2,32,32}"]}
    zip_boundary: {deterministic: true, overrides: [*clue, *side]}
    zip_fragments: {deterministic: true, overrides: [*clue, *side]}
    zip_clue: {deterministic: true, overrides: [*clue]}
    oracle: {deterministic: true, overrides: [method=zip, clue=oracle, *side]}
    oracle_boundary: {deterministic: true, overrides: [method=zip_boundary, clue=oracle, *side]}
    oracle_fragments: {deterministic: true, overrides: [method=zip_fragments, clue=oracle, *side]}
    oracle_clue: {deterministic: true, overrides: [method=zip_clue, clue=oracle]}
    cam: {deterministic: true, overrides: [method=zip, clue=cam, *side]}
  statements:
    - {text: Zip has a higher class-agnostic AP than SAM alone., metric: test/agnostic_mask_ap, arm: zip, against: sam, above: 0, unit: items,
       floor: 0.01, requires: {method.backbone.name: clip_resnet}}
    - {text: The fragments that pass the boundary test have a higher AP50 than the clue alone.,
       metric: test/mask_ap50, arm: zip_boundary, against: zip_clue, above: 0, unit: items, floor: 0.01}
    - {text: Two-step SAM raises AP50 further., metric: test/mask_ap50, arm: zip, against: zip_boundary, above: 0, unit: items, floor: 0.01}
    - {text: "With the oracle clue, Zip has a higher class-agnostic AP than SAM alone.", ours: true,
       metric: test/agnostic_mask_ap, arm: oracle, against: sam, above: 0, unit: items, floor: 0.01}
    - {text: "With the oracle clue, the boundary test raises the fragments' AP50.", ours: true,
       metric: test/mask_ap50, arm: oracle_boundary, against: oracle_fragments, above: 0, unit: items}
    - {text: "With the oracle clue, those fragments have a higher AP50 than the clue alone.", ours: true,
       metric: test/mask_ap50, arm: oracle_boundary, against: oracle_clue, above: 0, unit: items}
