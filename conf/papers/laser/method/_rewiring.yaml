# @package _global_
# What LASER and its baselines share. The paper scale is its recipe for TU sets (kind `graphs`), for
# PCQM-Contact, or else for Peptides.
defaults:
  - override /data: ring_transfer

method:
  _target_: paperrun.methods.laser.module.RewiredNetwork
  about:
    paper: >-
      Locality-Aware Graph Rewiring in GNNs. Barbero, Velingker, Saberi, Bronstein and Di Giovanni,
      ICLR 2024, arXiv:2310.01668.
    published:
      data: [peptides_func, peptides_struct, pcqm_contact, mutag, enzymes, proteins, imdb_binary, reddit_binary, collab]
      ours:
        - Self-loops in every snapshot, and the validation loss as what halves the rate, are our own choices.
        - Batch norm's statistics are measured afresh before each validation. The authors keep running averages.
    kinds: [graphs, long_range_graphs]
    parallel: gradients
    better:
      score: max
      loss: min
      accuracy: max
      average_precision: max
      mae: min
      standardised_mae: min
      mrr: max
      filtered_mrr: max
      macro_f1: max
      resistance_ratio: min
      distance_change_ratio: min
      added_distance_mean: min
      added_distance_max: min
      added_per_node: min
    unsupported: {fsdp: the network is too small to gain from sharding. Use hardware=ddp.}
  model: gcn  # gcn, gin, gat or sage
  layers: ${pick:${data.kind},{graphs:4},5}  # rounds of message passing
  width: ${by_scale:12,56,${pick:${data.kind},{graphs:64},300}}  # of the network without rewiring
  match_parameters: ${by_scale:true,true,${pick:${data.kind},{graphs:false},true}}  # narrow a network with more edge types to the same number of parameters
  head_layers: 1  # above 1, the head is an MLP
  residual: false  # true adds each layer's input to its output
  l2_normalise: ${by_scale:false,false,${pick:${data.kind},{graphs:true},false}}  # node vectors, after each layer
  dropout: 0.0  # the rate of dropout after each layer
  statistics_graphs: 512  # training graphs on which batch norm is measured before each validation; null keeps its running averages
  lr: ${by_scale:3.0e-3,3.0e-3,1.0e-3}  # the learning rate
  weight_decay: 0.0  # the optimiser's pull of the weights towards zero
  schedule: ${by_scale:plateau,cosine,plateau}  # plateau halves the rate when the validation loss stalls
  patience: ${by_scale:0,20,${pick:${data.name},{pcqm_contact:10},20}}  # of plateau, in validations
  min_lr: 1.0e-5  # the rate that plateau never goes below
  rewiring_seed: null  # null takes the run's seed
  diagnosed_graphs: ${by_scale:3,100,100}  # test graphs on which the rewiring itself is measured

monitor: val/score

data:
  batch_size: ${by_scale:8,32,${pick:${data.name},{pcqm_contact:256},128}}
  split:  # the paper's splits of its TU sets are plain random ones
    stratify: ${by_scale:null,null,${pick:${data.name},{mutag:false,enzymes:false,proteins:false,imdb_binary:false,reddit_binary:false,collab:false},null}}
  limit:
    train: ${by_scale:64,${pick:${data.name},{pcqm_contact:50000,pascalvoc_sp:1500,coco_sp:1500},null},null}
    val: ${by_scale:16,${pick:${data.name},{pcqm_contact:2000,pascalvoc_sp:200,coco_sp:200},null},null}
    test: ${by_scale:16,${pick:${data.name},{pcqm_contact:5000,pascalvoc_sp:500,coco_sp:500},null},null}

trainer:
  max_steps: ${by_scale:4,${pick:${data.name},{ring_transfer:600},3000},null}
  max_epochs: ${pick:${data.kind},{graphs:100},${pick:${data.name},{pcqm_contact:200},500}}
  val_check_interval: ${by_scale:2,${pick:${data.kind},{graphs:100},200},null}
