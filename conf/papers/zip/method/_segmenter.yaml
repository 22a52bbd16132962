# @package _global_
# What Zip and its baselines share.
defaults:
  - override /data: discs

method:
  about:
    paper: >-
      The Devil is in the Object Boundary: Towards Annotation-free Instance Segmentation using Foundation Models.
      Shi and Yang, ICLR 2024, arXiv:2404.11957.
    kinds: [scenes]
    extras: {vision: pycocotools}
    parallel: items
    better: {mask_ap: max, mask_ap50: max, mask_ar100: max, box_ap: max, box_ap50: max, box_ar100: max, agnostic_mask_ap: max, agnostic_mask_ap50: max, agnostic_mask_ar100: max, agnostic_box_ap: max, agnostic_box_ap50: max, agnostic_box_ar100: max}
    unsupported: {fsdp: it fits on one device. Use hardware=ddp.}
    published:
      data: [coco_val, coco]
  sam_model: ${by_scale:tiny-random-sam,facebook/sam-vit-base,facebook/sam-vit-base}  # SAM's Hub name or folder; null does without it
