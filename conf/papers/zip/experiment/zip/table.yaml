# @package _global_
# The paper's AP50 on the 17 novel classes of open-vocabulary COCO. All cells need a GPU.
# Its Pascal VOC ladder is left out, as we have no reader for that set, and so is ViLD, for which we have no method.
study:
  seeds: 2
  overrides:
    - scale=paper
    - data.classes=[airplane,bus,cat,dog,cow,elephant,umbrella,tie,snowboard,skateboard,cup,knife,cake,couch,keyboard,sink,scissors]
  tables:
    - source: Shi and Yang (2024), open-vocabulary COCO
      metric: test/box_ap50
      times: 100
      caveat: We look for the novel classes alone, in all validation images, and score boxes. The paper's protocol is unconfirmed.
      cells:
        novel_rn50: {overrides: [method=zip, data=coco_val, method.backbone.model=timm/resnet50_clip.openai], published: 23.5}
        novel_rn50x64: {overrides: [method=zip, data=coco_val], published: 27.1}
        novel_self_trained: {overrides: [method=zip_detector, data=coco], published: 40.3,
          caveat: "Our detector is Mask2Former, and not the paper's. It learns the novel classes alone, and boxes are scored."}
