# Later entries win: a method sets its budget and default data, hardware then places it, an experiment
# changes any of that, and the command line has the last word.
defaults:
  - _self_
  - data: null
  - method: null
  - optimizer: null
  - scheduler: null
  - callbacks: null
  - hardware: auto
  - logger: csv
  - experiment: null

seed: 0  # of the first weights, the batches' order and the noise; never of the data's splits
scale: quick  # ${by_scale:a,b,c} anywhere below picks the value for smoke, quick or paper
stage: fit  # fit trains and then tests; test only tests; predict applies the model to new items
resume: null  # a run or a sweep to continue
from_run: null  # a run whose best weights to start from, or a sweep, for its best run on validation
tags: null  # words to find the run by, as in tags=[baseline,final]; resume=DIR tags=... changes them
note: null  # a line about the run, which `paperrun runs` shows
export: auto  # none, adapter, model or both; auto takes the adapter, or a model of up to 20 MB
monitor: null  # the validation metric that chooses the best weights; null keeps the last

# Null keeps the method's own recipe. Choose from the groups of these names, or give any _target_.
optimizer: null  # replaces the method's own
scheduler: null  # replaces the method's own course of the learning rate
callbacks: null  # Lightning callbacks to add

# Filled in by the runner: the setting of the run in from_run, the arm of a study, and at scale=paper, how the
# run differs from the published setting.
origin: null  # a digest of the setting of the run in from_run
arm: null  # the arm of a study that the run belongs to
departures: null  # at scale=paper, how the run differs from the published setting

trainer:
  max_steps: null  # the budget, in optimisation steps
  max_epochs: null  # used only when max_steps is null
  val_check_interval: null  # in steps; null validates after each epoch, or once at the end of max_steps
  validate_first: false  # also before the first step, for the curves
  patience: null  # stop after this many validations without a better `monitor`
  log_every_n_steps: ${by_scale:1,5,50}  # steps between rows of the training curves
  gradient_clip_val: null  # the largest norm of the gradient; null does not clip
  accumulate_grad_batches: 1  # cuts the global batch into parts; it does not enlarge it
  max_batch_per_device: null  # cuts it into as many more parts as it takes to keep each within this
  accelerator: auto  # auto, cpu or gpu
  devices: 1  # processes on each machine, or auto
  num_nodes: 1  # the number of machines
  strategy: ddp  # with more than one process
  precision: 32-true  # auto, 32-true, 64-true, bf16-mixed or 16-mixed
  deterministic: false  # on a GPU, only kernels that repeat bit for bit; some are slower
  threads: null  # of torch in each process; null shares out the cores
  compile: null  # true, or a mode of torch.compile, for the networks in training
  profiler: null  # simple, advanced or pytorch; written to profile/
  _roles_:
    accumulate_grad_batches: [placement]
    max_batch_per_device: [placement]
    deterministic: [placement]
    accelerator: [placement]
    devices: [placement]
    num_nodes: [placement]
    strategy: [placement]
    precision: [placement]
    threads: [placement]
    compile: [placement]
    profiler: [placement]

checkpoint:
  every_n_steps: ${trainer.val_check_interval}  # steps between saves of last.ckpt; null goes by the clock alone
  every_n_minutes: ${by_scale:2,2,15}  # the longest time between saves of last.ckpt
  items_every_n_seconds: 10  # time between saves of the finished test items

sweep:
  workers: 1  # jobs that run side by side
  gpus: null  # such as [0,1,2,3]: jobs run side by side, each process on one of these
  objective: null  # the validation metric that a search aims at; null takes `monitor`

study: null

data:
  identical_rows: null  # in your own files: together, or independent; null is together, but asks if they are many

# What each key is to the runner; docs/adding-a-method.md explains the roles.
_roles_:
  resume: [placement, text]
  from_run: [placement, name]
  hardware: [placement]
  hardware.launched_by: [program]
  logger: [placement]
  checkpoint: [placement]
  sweep: [placement]
  departures: [description]
  export: [placement]
  tags: [description, names]
  note: [description, text]
  method.about: [description]
  # Of every datamodule. The data's fingerprint stands in for the ways of reaching it.
  data.about: [description]
  data.source: [description, address, destination]
  data.identical_rows: [description]
  data.read: [description]
  data.num_workers: [placement]
  data.val_path: [companion]
  data.test_path: [companion]
  data.eval_limit: [thinning]
  data.limit.test: [thinning]

hydra:
  run:
    dir: ""  # outputs/<method>/<time>-<id>
  sweep:
    dir: ""
  output_subdir: null
