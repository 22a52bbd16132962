defaults:
  - _files
  - _self_

_target_: paperrun.methods.zip.data.Scenes
kind: scenes
read:
  max_files: 200000
classes: null  # the names to look for; null takes the annotations' categories
_roles_: {classes: [names], annotations_path: [companion]}
annotations_path: null  # a COCO instances file, for scoring only
train_path: null  # other images, for a detector to train on
train_annotations_path: null  # a COCO instances file for those images
test_images: null  # the first so many are segmented, and a detector trains on the rest
val_images: ${by_scale:2,10,200}  # of the annotated training images
train_share: 1.0  # of the training images that is used
batch_size: ${by_scale:2,4,16}  # items in a training step, over all processes
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
