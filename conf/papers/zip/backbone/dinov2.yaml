# @package method.backbone
# DINOv2's patch tokens.
defaults:
  - auto
  - _self_

name: dinov2
model: ${by_scale:tiny-random-dinov2,facebook/dinov2-small,facebook/dinov2-base}
side: ${by_scale:112,448,896}
