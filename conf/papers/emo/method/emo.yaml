# @package _global_
defaults:
  - _language_model
  - _self_

method:
  name: emo
  about:
    summary: Fine-tunes a language model on an earth mover's distance between tokens.
  objective: emo  # the loss: emo, mle, mixce or tailr
  weighting: balanced  # balanced, capped or emo_weighted
  masked: false  # count the gold probability into the cost's value
