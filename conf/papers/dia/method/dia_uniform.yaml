# @package _global_
defaults:
  - _instrument_design
  - _self_

method:
  name: dia_uniform
  _target_: paperrun.methods.dia.baselines.FixedDesign
  about:
    summary: Offers every instrument equally often.
    baseline_of: dia
  allocation: uniform  # uniform, or oracle for the best that is known for the domain
