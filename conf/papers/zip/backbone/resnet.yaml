# @package method.backbone
# An ImageNet ResNet.
defaults:
  - auto
  - _self_

name: resnet
model: ${by_scale:tiny-random-resnet,microsoft/resnet-50,microsoft/resnet-50}
