# @package _global_
defaults:
  - override /data: line

method:
  _target_: tests.toy.method.Regression
  name: toy
  about: {summary: A small regression., kinds: [points], parallel: gradients, better: {error: min}, published: {data: [line]}}
  lr: 0.05
  dropout: 0.2
  pause: 0.0
  note: ""
  hook: {command: null, variable: TOY_KEY, _roles_: {command: [program], variable: [variable, placement]}}
monitor: val/error
trainer: {max_steps: 12, val_check_interval: 5, log_every_n_steps: 1, validate_first: true}
checkpoint: {every_n_steps: 2, items_every_n_seconds: 0}
