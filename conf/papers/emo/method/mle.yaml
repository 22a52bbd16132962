# @package _global_
defaults:
  - _language_model
  - _self_

method:
  name: mle
  about:
    summary: Plain cross-entropy.
    baseline_of: emo
  objective: mle  # the loss: emo, mle, mixce or tailr
