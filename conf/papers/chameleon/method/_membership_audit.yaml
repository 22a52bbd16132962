# @package _global_
# What Chameleon and its baselines share: the recipe under audit, the records and the targets.
defaults:
  - override /data: digits

method:
  _target_: paperrun.methods.chameleon.module.MembershipAudit
  about:
    paper: >-
      Chameleon: Increasing Label-Only Membership Leakage with Adaptive Poisoning. Chaudhari, Severi, Oprea and
      Ullman, ICLR 2024.
    kinds: [images, table]
    parallel: items
    better:
      tpr_at_1pct_fpr: max
      tpr_at_0_1pct_fpr: max
      tpr_at_5pct_fpr: max
      tpr_at_10pct_fpr: max
      auc: max
      balanced_accuracy: max
      accuracy: max
      accuracy_lost: min
    unsupported:
      fsdp: each process trains whole models of its own. Use hardware=ddp.
      optimizer: each model of the audit has its own. Choose it with method.optimizer.
      scheduler: each model of the audit follows its own, which `paperrun list` shows among the options.
    published:
      data: [cifar10, cifar100, gtsrb]
  preset: ${by_scale:code,code,paper}  # code: the released code's settings; paper: the paper's
  attack: neighbourhood  # or candidates (unfiltered), point, boundary, white_box, lira
  poison: none  # adaptive, static or none
  copies: 1  # of each record, with poison=static
  poison_threshold: ${pick:${method.preset},{paper:0.15},0.13}  # t_p: the OUT models' confidence that is low enough
  points: ${by_scale:6,${pick:${data.name},{digits:40},100},500}  # records to audit, drawn from the training split
  points_path: null  # a file of their ids instead
  answers_path: null  # in stage=predict, an outside model's labels for the queries
  shadows: ${by_scale:4,${pick:${method.preset},{paper:16},8},${pick:${method.preset},{paper:16},8}}  # 2m, in each round
  targets: ${by_scale:6,${pick:${method.preset},{paper:64},16},${pick:${method.preset},{paper:64},16}}  # models that are attacked
  compare_clean: true  # also train the targets without poison, for the accuracy lost
  candidates: ${by_scale:6,128,128}  # augmentations of each record
  candidate_augment:
    flip: ${pick:${data.name},{cifar10:true,cifar100:true,gtsrb:true},false}  # mirror pictures at random
    crop: ${pick:${data.name},{gtsrb:4},0}  # pixels of padding before a random crop
    rotate: ${pick:${data.name},{gtsrb:0},10}  # the largest rotation, in degrees
    shift: ${pick:${data.name},{cifar10:2,cifar100:2,gtsrb:0},0.5}  # the largest shift, in pixels
    blur: ${pick:${data.name},{gtsrb:1},0}  # the largest deviation of a Gaussian blur, in pixels
    colour: ${pick:${data.name},{cifar10:0.4,cifar100:0.4},0}  # the largest change of saturation, contrast and brightness
    noise: ${pick:${data.name},{cifar10:0,cifar100:0,gtsrb:0},0.3}  # on normalised pixels, or a table's numbers
    bit_flips: 0.025  # the chance that a table's two-valued or categorical column changes
  neighbourhood:
    threshold: 0.75  # t_nb, on the KL divergence
    direction: ${pick:${method.preset},{paper:candidate_first},point_first}  # of the KL divergence
    limit: ${pick:${method.preset},{paper:64},null}  # neighbours of a record, besides itself
  query_budget: ${by_scale:200,2500,2500}  # for each record, with attack=boundary
  ensemble_size: ${by_scale:4,8,8}  # MLPs that train as one batched network

  model: ${by_scale:mlp,mlp,${pick:${data.kind},{table:mlp},resnet18}}  # or cnn, resnet34, resnet50, vgg16
  network:
    hidden: ${by_scale:[16],[128],[128]}  # the MLP's layers
    width: ${by_scale:4,64,64}  # the other networks' channels
    norm: batch  # of the ResNets and VGG; DP-SGD needs group
    stem: imagenet  # a ResNet's first layers: imagenet, or small for small pictures
  epochs: ${by_scale:3,30,100}  # of training each shadow and target model
  optimizer: sgd  # of the audited recipe: sgd or adamw
  lr: 0.1  # the learning rate
  momentum: 0.9  # the share of SGD's last update that the next one keeps
  weight_decay: 5.0e-4  # the optimiser's pull of the weights towards zero
  schedule: cosine  # of the learning rate: cosine or constant
  augment:  # in training, of the poison too
    flip: ${by_scale:false,false,true}  # mirror pictures at random
    crop: ${by_scale:0,0,4}  # pixels of padding before a random crop
    rotate: 0  # the largest rotation, in degrees
    shift: 0  # the largest shift, in pixels
    blur: 0  # the largest deviation of a Gaussian blur, in pixels
    colour: 0  # the largest change of brightness, contrast and saturation
    noise: 0  # the deviation of noise on normalised pixels, or a table's numbers
    bit_flips: 0  # the chance that a table's two-valued or categorical column changes
  privacy:
    epsilon: null  # trains with DP-SGD; needs the privacy extra
    delta: 1.0e-5  # the delta of (epsilon, delta)-differential privacy
    clip: 1.0  # the largest norm of one row's gradient

data:
  batch_size: ${by_scale:16,128,256}
  split: {val: 0.001}  # nothing is tuned, so nearly all of it goes to the pool
  limit:
    train: ${by_scale:101,4000,null}

trainer:
  max_steps: 1
  log_every_n_steps: 1

checkpoint:
  every_n_steps: 1
