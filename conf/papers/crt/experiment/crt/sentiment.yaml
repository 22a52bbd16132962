# @package _global_
# CRT against plain RL, with distilgpt2 and a sentiment classifier, on 384 cases a run (about 25 minutes of one core).
study:
  seeds: [0, 1, 2]
  overrides: [data=imdb_prefixes, "trainer.max_steps=${by_scale:4,12,782}"]
  arms:
    crt: {}
    crt_rl: {}
  statements:
    - {text: CRT's effective cases have a higher SelfBLEU diversity than plain RL's., metric: test/selfbleu_diversity, arm: crt, against: crt_rl, above: 0, unit: seeds}
    - {text: They have a higher embedding diversity., metric: test/embedding_diversity, arm: crt, against: crt_rl, above: 0, unit: seeds}
    - {text: Its share of effective cases is within 0.05 of plain RL's., metric: test/quality, arm: crt, against: crt_rl, above: -0.05, unit: seeds}
