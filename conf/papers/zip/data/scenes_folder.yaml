defaults:
  - _scenes
  - _self_

name: scenes_folder
about:
  summary: Your own images, and the names of the classes to find in them.
layout: folder  # which reader takes the files: coco, folder or discs
path: ???
