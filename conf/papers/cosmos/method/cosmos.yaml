# @package _global_
defaults:
  - /masks: auto
  - /labeller: auto
  - override /data: blocks
  - _self_

method:
  name: cosmos
  _target_: paperrun.methods.cosmos.module.Cosmos
  about:
    summary: Predicts the next frame with rules that are chosen on objects' symbols. See masks= and labeller=.
    paper: >-
      Neurosymbolic Grounding for Compositional World Models. Sehgal, Grayeli, Sun and Chaudhuri, ICLR 2024,
      arXiv:2310.12690.
    large_networks: true
    kinds: [episodes]
    parallel: gradients
    better: {mse: min, reconstruction_mse: min, eq_mrr: max, right_cells: max, label_accuracy: max, plan_error: min}
    unsupported: {fsdp: it fits on one device. Use hardware=ddp.}
    published:
      data: [blocks, blocks_team, blocks_sticky]
      ours:
        - The layers' sizes, the number of rules and rounds, the rate and the losses' weights are our own.
        - So are the objects' shapes and colours, and how a pair moves.
  autoencoder:
    slot_width: ${by_scale:8,32,64}  # of the vector for one object
    encoder_widths: ${by_scale:[4],[16,32],[64,128,256,512]}  # channels of the encoder's stages
    encoder_depth: ${by_scale:1,1,2}  # blocks in each of the encoder's stages
    broadcast: ${by_scale:5,5,14}  # the side of the grid that a slot is tiled over
    strides: ${by_scale:[2,3],[8],[2,2,2,2]}  # by which the decoder's layers enlarge that grid
    decoder_width: ${by_scale:8,96,64}  # channels of the decoder
  transition:
    kind: symbolic  # which model predicts the next slots; each baseline has its own
    form: ${by_scale:sequential,parallel,sequential}  # sequential, as printed: one slot changes in a round; or parallel
    rules: 8  # the number of learned rules
    rounds: 2  # of the sequential form
    width: ${by_scale:8,64,128}  # hidden units of the transition's networks
    attribute_width: 16  # of the embedding of an attribute's value
    temperature: 1.0  # of the Gumbel softmax that chooses rules
  warm_steps: ${by_scale:2,600,15000}  # for the autoencoder alone: half of all steps at most, and none with from_run
  lr: ${by_scale:3.0e-3,3.0e-3,3.0e-4}  # the learning rate

monitor: val/mse
trainer:
  max_steps: ${by_scale:4,2400,90000}
  val_check_interval: ${by_scale:2,200,1500}
