# @package _global_
# Jobs on a SLURM cluster, requeued and continued at their time limit or after a preemption.
defaults:
  - override /hydra/launcher: submitit_slurm

hardware:
  name: slurm
  launched_by: slurm
trainer:
  precision: auto

hydra:
  launcher:
    name: paperrun
    nodes: ${trainer.num_nodes}
    tasks_per_node: ${trainer.devices}
    gpus_per_node: ${trainer.devices}  # null on a cluster without GPUs
    cpus_per_task: 4
    mem_gb: ${pick:${trainer.devices},{1:32,2:64,3:96},128}  # of a node
    timeout_min: 240
    signal_delay_s: 120  # enough for a step, a validation and a checkpoint
    max_num_timeout: 100
