# @package _global_
# A short form of crt/claim on the synthetic word game, which needs no language model (about 6 minutes of one core).
defaults: [crt/claim, _self_]

study:
  short_form_of: crt/claim
  seeds: 10
  overrides: [data=word_game]
