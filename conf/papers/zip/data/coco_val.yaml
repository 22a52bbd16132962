defaults:
  - _scenes
  - _self_

name: coco_val
about:
  summary: The 5,000 validation images of COCO 2017, with 80 classes.
  credit: Collected and labelled by the COCO Consortium (Lin et al., 2014). Annotations CC BY 4.0; each image has its own Flickr licence.
layout: coco  # which reader takes the files: coco, folder or discs
test_images: ${by_scale:2,16,null}
source:
  folder: coco_val50
  cached_as: coco_val
  parts:
    images:
      url: http://images.cocodataset.org/zips/val2017.zip
      mirrors: ["https://s3.amazonaws.com/images.cocodataset.org/zips/val2017.zip"]
      names: [val2017]
    annotations:
      url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
      mirrors: ["https://s3.amazonaws.com/images.cocodataset.org/annotations/annotations_trainval2017.zip"]
      names: [annotations/instances_val2017.json]
