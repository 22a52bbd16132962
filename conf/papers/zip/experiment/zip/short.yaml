# @package _global_
# A short form of zip/claim, with 16 images, clusters at 768 pixels and an 8 x 8 grid for SAM (about 6 minutes of one core).
study:
  short_form_of: zip/claim
  seeds: 3
  overrides: [data=coco_val]
  arms:
    zip: {deterministic: true, overrides: [clue=clip_resnet]}
    sam: {deterministic: true}
  statements:
    - {text: Zip has a higher class-agnostic AP than SAM alone., metric: test/agnostic_mask_ap, arm: zip, against: sam, above: 0, unit: items,
       floor: 0.01}
