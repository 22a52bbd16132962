# @package _global_
# A short form of crt/claim with its language models, three seeds and 640 cases a run (about 25 minutes of one core).
# So few steps need the method's default rate, which is three times the claim's.
defaults: [crt/claim, _self_]

study:
  short_form_of: crt/claim
  seeds: 3
  overrides:
    - data=imdb_prefixes
    - trainer.max_steps=${by_scale:4,20,782}
