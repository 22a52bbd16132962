defaults:
  - coco_val
  - _self_

name: coco
about:
  summary: COCO 2017 with its 118,000 training images (19 GB), for self-training.
source:
  folder: coco
  cached_as: null
  parts:
    train_images:
      url: http://images.cocodataset.org/zips/train2017.zip
      mirrors: ["https://s3.amazonaws.com/images.cocodataset.org/zips/train2017.zip"]
      names: [train2017]
    train_annotations:
      url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
      mirrors: ["https://s3.amazonaws.com/images.cocodataset.org/annotations/annotations_trainval2017.zip"]
      names: [annotations/instances_train2017.json]
