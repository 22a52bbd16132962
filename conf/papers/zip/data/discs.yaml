defaults:
  - _scenes
  - _self_

name: discs
about:
  summary: Drawn scenes of outlined discs that touch (synthetic).
layout: discs  # which reader takes the files: coco, folder or discs
test_images: ${by_scale:3,6,200}
