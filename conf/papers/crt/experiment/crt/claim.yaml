# @package _global_
# CRT against both RL baselines, as distilgpt2 continues IMDb's prefixes, with 6,400 cases a run (about 2 hours of one core with bfloat16).
# All arms have one rate, as in the paper. In a pilot of CRT and RL at seed 100, both scores levelled off within 120 steps.
# RL had then collapsed to one word, and CRT had not, as it does at ten times the rate.
# The paper calls the qualities similar, which we read as at most 0.05 lower. At the higher rate, seeds varied by 0.03 in
# quality, so five can show a gap of 0.06. In the pilot, CRT was 0.13 behind in quality and over 0.2 ahead in each diversity.
study:
  seeds: 5
  overrides:
    - data=imdb_prefixes
    - method.lr=${by_scale:1e-4,1e-4,3e-5}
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
