# @package method.clue
# CLIP, except on the drawn scenes.
name: ${pick:${data.layout},{discs:colour},clip}
model: >-  # that finds the classes: a Hub name or a folder
  ${pick:${.name},
  {clip:${by_scale:tiny-random-clip,openai/clip-vit-base-patch16,openai/clip-vit-base-patch16}},
  null}
side: ${by_scale:64,512,512}  # pixels that the picture is scaled to for that model
top: 5  # classes that are looked for in one picture
floor: 0.01  # on a class's probability
unit_along: tokens  # CLIP's features are scaled as in the authors' code; channels gives the paper's cosine
templates: ["a photo of a {}.", "a close-up photo of a {}.", "a photo of a {} far away.", "a photo with several {} in it.", "a snapshot that shows a {}.", "part of a {}.", "a {} among other things."]  # prompts for a class, with {} for its name
