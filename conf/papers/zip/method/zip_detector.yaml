# @package _global_
defaults:
  - zip
  - _self_

method:
  name: zip_detector
  _target_: paperrun.methods.zip.self_training.SelfTraining
  about:
    summary: Mask2Former, self-trained on what Zip finds.
    baseline_of: zip
    parallel: gradients
    unsupported: {deterministic: CUDA has no such kernel for the gradient of deformable attention.}
    published:
      data: [coco]
      ours:
        - The rule for absent classes, the prompt templates and the final score are our own.
        - The detector is Mask2Former with our own recipe, and not the paper's Cascade Mask R-CNN.
  sam_model: ${by_scale:null,null,facebook/sam-vit-base}  # it costs a CPU half a minute for each training image
  labels: zip  # or, with from_run: detector, for another round; annotations, to tune on true labels
  confidence: 0.7  # above which the last round's predictions become labels
  min_score: ${by_scale:0.0,0.05,0.05}  # of what is reported
  copy_paste: 1.0  # the share of training pictures
  drop_below: 0.01  # DropLoss's IoU; null calls every unmatched prediction background
  lr: ${by_scale:1.0e-3,2.0e-3,1.0e-4}  # the learning rate
  weight_decay: 0.05  # the optimiser's pull of the weights towards zero
  detector:
    backbone_model: ${by_scale:null,null,microsoft/resnet-50}  # a pretrained backbone; null trains a small one anew
    side: ${by_scale:64,96,1024}  # pixels that pictures are scaled to
    width: ${by_scale:32,32,256}  # of the detector's tokens
    encoder_layers: ${by_scale:1,1,6}  # of the pixel decoder's transformer
    decoder_layers: ${by_scale:1,3,9}  # of the transformer that refines the queries
    queries: ${by_scale:8,20,100}  # the most objects in a picture
    loss_points: ${by_scale:32,400,12544}  # at which the mask loss is sampled

trainer:
  max_steps: ${by_scale:4,800,160000}
  val_check_interval: ${by_scale:2,400,5000}
  gradient_clip_val: 1.0
  max_batch_per_device: ${by_scale:null,null,8}
