# @package _global_
defaults:
  - _maths_evaluation
  - _self_

method:
  name: llemma
  _target_: paperrun.methods.llemma.module.ContinuedPretraining
  about:
    summary: Continues a language model's pretraining on a mixture of mathematics, and tests it.
    parallel: gradients
    published:
      data: [proof_pile_2]
      ours:
        - The settings are from the authors' code and model card, and answers are compared by math-verify, not by their grader.
        - The mixture lacks the paper's 5% of replay, and the test is MATH-500, not all of MATH.
  lr: ${by_scale:1.0e-4,2.0e-5,1.0e-4}  # the learning rate
  warmup_steps: ${by_scale:1,3,500}  # in which the rate rises
  schedule_steps: ${by_scale:null,null,48000}  # where the cosine ends; null is the budget
  final_lr_share: 0.033  # of lr, where the cosine ends
  weight_decay: 0.1  # not on biases or gains
  rope_base: ${by_scale:null,null,10000}  # null keeps the model's
  activation_checkpointing: ${by_scale:false,false,true}  # run each block again in the backward pass, which saves memory

trainer:
  max_steps: ${by_scale:4,60,48000}
  val_check_interval: ${by_scale:2,30,1000}
  validate_first: true
  gradient_clip_val: 1.0
  max_batch_per_device: ${by_scale:null,null,4}
