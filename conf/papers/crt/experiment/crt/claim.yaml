# @package _global_
# CRT against both RL baselines, as distilgpt2 continues IMDb's prefixes, with 6,400 cases a run (about 6 hours of one core).
# In a pilot of 100 steps at seed 100, every arm earned more of its own reward at the rate 0.001 than at 0.0003, and the
# scores had levelled off by step 60. The paper calls the qualities similar, which we read as at most 0.05 lower.
study:
  seeds: 5
  overrides:
    - data=imdb_prefixes
    - method.lr=${by_scale:1e-3,1e-3,3e-5}
    - trainer.max_steps=${by_scale:4,200,782}
  arms:
    crt: {}
    crt_rl: {}
    crt_tdiv: {}
  headline: CRT's effective test cases are more diverse than those of RL and RL+TDiv, and about as many.
  statements:
    - {text: They are more diverse in wording., metric: test/selfbleu_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0, unit: seeds}
    - {text: They are more diverse in meaning., metric: test/embedding_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0, unit: seeds}
    - {text: Their share of all cases is at most 0.05 below either baseline's., metric: test/quality, arm: crt, against: [crt_rl, crt_tdiv], above: -0.05, unit: seeds}
