# @package method.clue
# A ResNet CLIP, whose attention pool is applied at each position.
defaults:
  - auto
  - _self_

name: clip_resnet
model: ${by_scale:tiny-random-clip-resnet,timm/resnet50_clip.openai,timm/resnet50x64_clip.openai}
unit_along: channels
