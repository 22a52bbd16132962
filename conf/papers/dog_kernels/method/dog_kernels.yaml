# @package _global_
defaults:
  - override /data: generated_kernels

method:
  name: dog_kernels
  _target_: paperrun.methods.dog_kernels.module.KernelClusters
  about:
    summary: Sorts a trained network's depthwise kernels into a few shapes, beside controls.
    paper: >-
      Unveiling the Unseen: Identifiable Clusters in Trained Depthwise Convolutional Kernels. Babaiee, Kiasari, Rus and
      Grosu, ICLR 2024, arXiv:2401.14469.
    published:
      data: [convnext]
      ours:
        - The autoencoder's widths, its training and its restarts are our own choices.
        - The curve is fitted to these models alone, and the paper's to over a million kernels of many more.
    kinds: [kernels]
    parallel: gradients
    better: {loss: min, clustered: max, all_clustered_7x7: max, named: max, label_accuracy: max}
    unsupported: {fsdp: its few weights are not worth sharding. Use hardware=ddp.}
  widths: ${by_scale:[8],[128,64,32,16],[128,64,32,16]}  # of the encoder's hidden layers, mirrored in the decoder
  restarts: ${by_scale:2,3,8}  # the one with the least validation loss is used
  lr: 3.0e-3  # the learning rate
  codes: ${by_scale:100,10000,10000}  # on the grid that kernels are classified by
  threshold: 0.3  # on 1 - cosine, for 7 x 7 and larger
  small_threshold: 0.2  # for smaller kernels
  intervals_path: null  # your own names for a trained spectrum: size, start, end and name

monitor: ${by_scale:null,null,val/loss}

trainer:
  max_steps: ${by_scale:4,2000,100000}
  val_check_interval: ${by_scale:2,500,5000}
  log_every_n_steps: ${by_scale:1,25,100}
