# @package method.labeller
# CLIP at the paper's scale, and otherwise drawn prototypes.
name: ${by_scale:prototypes,prototypes,clip}
model: >-  # CLIP's Hub name or folder
  ${pick:${.name},
  {clip:${by_scale:tiny-random-clip,openai/clip-vit-base-patch32,openai/clip-vit-base-patch32}},
  null}
template: "a drawing on black: {}"  # CLIP's prompt, with {} for an attribute's value
crop: 0.2  # the side of what is labelled, as a share of the frame's
