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
    published:
      ours:
        - The settings are from the authors' code, and are not confirmed from the paper.
        - On iv the allocation is the true optimum, and not the authors' hand-set one.
  allocation: oracle  # uniform, or oracle for the best that is known for the domain
