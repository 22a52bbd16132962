# @package method.backbone
# A ResNet CLIP in OpenCLIP's files.
defaults:
  - auto
  - _self_

name: clip_resnet
