# @package _global_
# CRT against both RL baselines on the synthetic word game (about 6 minutes of one core). Nothing is tuned.
# experiment=crt/sentiment asks the same of small language models, and scale=paper of the paper's, on IMDb.
study:
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  overrides: ["data=${by_scale:word_game,word_game,imdb_prefixes}"]
  arms:
    crt: {}
    crt_rl: {}
    crt_tdiv: {}
  statements:
    - {text: "CRT's effective cases lead both RL baselines' by 0.15 in SelfBLEU diversity.", metric: test/selfbleu_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0.15, unit: seeds}
    - {text: They lead by 0.1 in embedding diversity., metric: test/embedding_diversity, arm: crt, against: [crt_rl, crt_tdiv], above: 0.1, unit: seeds}
    - {text: At least 0.7 of its cases are effective., metric: test/quality, arm: crt, above: 0.7, unit: seeds}
    - {text: That share is within 0.05 of plain RL's., metric: test/quality, arm: crt, against: crt_rl, above: -0.05, unit: seeds}
