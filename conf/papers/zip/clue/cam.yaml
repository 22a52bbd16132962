# @package method.clue
# Class activation maps of an ImageNet classifier, for the classes that it covers. Not the paper's.
defaults:
  - auto
  - _self_

name: cam
model: ${by_scale:tiny-random-resnet,microsoft/resnet-50,microsoft/resnet-50}
side: ${by_scale:64,384,384}
