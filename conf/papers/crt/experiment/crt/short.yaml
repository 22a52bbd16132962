# @package _global_
# A short form of crt/claim (about 6 minutes of one core). A synthetic word game stands in for the language models.
study:
  short_form_of: crt/claim
  seeds: 10
  overrides: [data=word_game]
  arms:
    crt: {}
    crt_rl: {}
    crt_tdiv: {}
  headline: In the word game, CRT's effective cases are more diverse than both baselines', and about as many.
  statements:
    - {text: They are more diverse in wording., ours: true,
       metric: test/selfbleu_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0, unit: seeds}
    - {text: They are more diverse in meaning., ours: true,
       metric: test/embedding_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0, unit: seeds}
    - {text: Their share of all cases is at most 0.05 below either baseline's., ours: true,
       metric: test/quality, arm: crt, against: [crt_rl, crt_tdiv], above: -0.05, unit: seeds}
