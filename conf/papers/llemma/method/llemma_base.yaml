# @package _global_
defaults:
  - _maths_evaluation
  - _self_

method:
  name: llemma_base
  _target_: paperrun.methods.llemma.evaluation.MathsEvaluation
  about:
    summary: The same tests on a model as it is, local or behind an endpoint.
    baseline_of: llemma
    parallel: items
