# @package _global_
# What CA2FL and its baselines share: the clients, their delays, the model and the budget.
# Where a value is picked by data.kind, text follows the paper's language recipe, and the rest its vision recipe.
defaults:
  - override /data: digits

method:
  _target_: paperrun.methods.ca2fl.module.FederatedLearning
  about:
    paper: >-
      Tackling the Data Heterogeneity in Asynchronous Federated Learning with Cached Update Calibration.
      Wang, Cao, Wu, Chen and Chen, ICLR 2024.
    kinds: [images, table, labelled_text]
    parallel: items
    better:
      accuracy: max
      last_accuracy: max
      accuracy_std: min
      matthews: max
      time_to_target: min
      updates_to_target: min
    unsupported:
      fsdp: each client trains the whole model. Use hardware=ddp to spread the clients.
      optimizer: each job of a client makes its own. Choose it with method.local.optimizer.
      scheduler: its clients and its server keep their rates, method.lr and method.server_lr.
    published:
      data: [cifar10, cifar100, sst2, mrpc, rte, cola]
      ours:
        - The number of rounds is our own, and delays go by a client's steps, not by its measured time.
        - The rates are only a start. The paper searches both for every method, as ca2fl/claim does.
  model: >-  # mlp, cnn, resnet18, resnet34, resnet50 or vgg16; for text, a Hub name or a folder
    ${pick:${data.kind},
    {labelled_text:${by_scale:tiny-random-bert,distilbert/distilbert-base-uncased,google-bert/bert-base-uncased},
    images:${by_scale:mlp,mlp,resnet18}},
    mlp}
  network:
    hidden: [64]  # the MLP's layers
    width: ${by_scale:4,64,64}  # the others' channels; 64 is their published size
    norm: batch  # or group, in the ResNets and VGG
    stem: small  # or imagenet, for a ResNet on large images
  lora:
    rank: 1  # for text; 0 trains and exchanges every weight
    alpha: 1  # an adapter's output is scaled by alpha / rank
    dropout: 0.0  # on the adapters' inputs
    targets: null  # layer names; null takes the attention's query and value
  lr: ${pick:${data.kind},{labelled_text:1.0e-3},0.01}  # the clients' learning rate
  local:
    optimizer: ${pick:${data.kind},{labelled_text:adamw},sgd}  # sgd or adamw, fresh for each job
    epochs: ${pick:${data.kind},{labelled_text:1},2}  # passes over a client's rows in one job
    steps: null  # the same number for every client, in place of epochs
    momentum: 0.9  # the share of sgd's last update that the next one keeps
    weight_decay: 1.0e-4  # the optimiser's pull of the weights towards zero
    proximal: 0.0  # the pull towards the weights received
  partition:
    kind: auto  # dirichlet, iid or column; auto is column where the data names its clients, else dirichlet
    clients: ${pick:${data.kind},{labelled_text:${by_scale:8,10,10}},${by_scale:8,100,100}}  # those left without a row are dropped
    alpha: ${pick:${data.kind},{labelled_text:0.6},0.1}  # the smaller, the fewer classes a client has
    max_rows: ${pick:${data.kind},{labelled_text:${by_scale:48,2000,null}},null}  # share out only this many training rows
  delay:
    kind: ${by_scale:tiers,tiers,paper}  # tiers, large, paper, half_normal, constant or trace
    trace_path: null  # a table of client and duration
  concurrency: ${pick:${data.kind},{labelled_text:${by_scale:4,5,5}},${by_scale:4,20,20}}  # clients that train at once
  buffer: ${pick:${data.kind},{labelled_text:${by_scale:2,3,3}},${by_scale:2,10,10}}  # client updates in a training step
  last_rounds: ${pick:${data.kind},{labelled_text:${by_scale:2,2,5}},5}  # test/accuracy is the mean over this many
  target_accuracy: null  # report the time and updates until validation reaches it

data:
  batch_size: ${pick:${data.kind},{labelled_text:32},50}  # rows in one of a client's steps
  eval_limit: ${by_scale:50,null,null}

trainer:
  max_steps: ${pick:${data.kind},{labelled_text:${by_scale:4,12,100}},${by_scale:4,500,500}}
  val_check_interval: ${pick:${data.kind},{labelled_text:${by_scale:2,4,5}},${by_scale:2,10,10}}
  log_every_n_steps: 1

checkpoint:
  every_n_steps: null  # by the clock alone, as the cache can take gigabytes
