defaults:
  - _images
  - _self_

name: image_folder
_target_: paperrun.data.images.sets.ImageFolder
about:
  summary: Your own images, in a folder for each class, an archive of such folders, or IDX files.
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
labelled: true  # false takes every image, whatever its folder
