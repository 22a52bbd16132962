# @package _global_
defaults:
  - /embedding: auto
  - _separation
  - _self_

method:
  name: bimodal_sep
  _target_: paperrun.methods.bimodal_sep.module.TextSeparation
  about:
    summary: Takes a sound out of a recording by its description, after training on mixtures alone. embedding=clap or small.
    parallel: gradients
    published:
      ours:
        - CLAP is a checkpoint from the Hub, and not the authors' own.
        - The losses are the released code's, which differ from the paper's text, and equal prompts are merged.
  mode: weak  # on mixtures alone; supervised, on single sources; or semi, on both
  single_share: ${pick:${method.mode},{semi:0.05},1.0}  # of each class's clips, that are heard alone in those modes
  losses:
    reconstruction: 5.0  # the weight of the unsupervised reconstruction loss (URL)
    consistency: 5.0  # the weight of the consistency reconstruction loss (CRL)
    contrastive: 0.5  # the weight of the loss between separated sounds and their words
    supervised: 5.0  # the weight of the loss on single sources
    merge_duplicates: true  # equal prompts in a batch are not each other's negatives
    symmetric: false  # the contrastive loss also from text to audio
    phrases_on: sum  # the phrases query the sum of both mixtures, or their own
  widths: ${by_scale:[2,4],[4,8,16,32,32],[64,128,256,512,512,512,512]}  # of the U-Net's levels
  attention_levels: ${by_scale:1,3,3}  # the deepest so many
  heads: ${by_scale:1,2,8}  # of the U-Net's attention
  lr: ${by_scale:1.0e-2,1.0e-2,1.0e-3}  # the learning rate
  schedule: ${by_scale:cosine,cosine,steps}  # cosine after a warm-up; or steps: a tenth after each 30% of training
  weight_decay: 0.0  # the optimiser's pull of the weights towards zero

trainer:
  max_steps: ${by_scale:4,800,null}
  max_epochs: 50
  val_check_interval: ${by_scale:2,400,null}
  max_batch_per_device: ${by_scale:null,null,8}
