# @package _global_
# A short form of bimodal_sep/claim, with two arms, three seeds and a fifth of the steps (about 5 minutes of one core).
# Both arms keep the default rate, which suits this length.
study:
  short_form_of: bimodal_sep/claim
  seeds: 3
  overrides: [data=esc10, data.sources=4, "data.split.seed=${seed}", "trainer.max_steps=${by_scale:4,400,'null'}"]
  arms:
    bimodal_sep: {}
    mix_and_separate: {}
  statements:
    - {text: "With a pretrained classifier in CLAP's place, weak supervision gives a higher SDR than mix-and-separate.",
       metric: test/sdr, arm: bimodal_sep, against: mix_and_separate, above: 0, unit: seeds, requires: {method.embedding.name: small}}
