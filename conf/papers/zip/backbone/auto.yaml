# @package method.backbone
# A ResNet CLIP, except on the drawn scenes.
name: ${pick:${data.layout},{discs:pixels},clip_resnet}
model: >-  # whose features are clustered: a Hub name or a folder
  ${pick:${.name},
  {pixels:null},
  ${by_scale:tiny-random-clip-resnet,timm/resnet50_clip.openai,timm/resnet50x64_clip.openai}}
layer: null  # a ResNet's stage or a ViT's block; null is stage 3, or the last block
side: ${pick:${.name},{pixels:96},${by_scale:128,768,2048}}  # the short one
