# @package _global_
defaults:
  - _instrument_design
  - _self_

method:
  name: dia_oracle
  _target_: paperrun.methods.dia.baselines.FixedDesign
  about:
    summary: The optimal allocation, which needs the true simulator, after the same uniform first batch.
    baseline_of: dia
  allocation: oracle
