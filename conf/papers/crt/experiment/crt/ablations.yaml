# @package _global_
# The eight combinations of the three bonuses on the word game, and plain RL with a larger KL weight or temperature.
study:
  seeds: [0, 1, 2]
  overrides: [data=word_game]
  arms:
    crt: {}
    crt_rl: {}
    no_entropy: {overrides: [method=crt, method.weights.entropy=0]}
    no_selfbleu: {overrides: [method=crt, method.weights.selfbleu=0]}
    no_cosine: {overrides: [method=crt, method.weights.cosine=0]}
    only_entropy: {overrides: [method=crt, method.weights.selfbleu=0, method.weights.cosine=0]}
    only_selfbleu: {overrides: [method=crt, method.weights.entropy=0, method.weights.cosine=0]}
    only_cosine: {overrides: [method=crt, method.weights.entropy=0, method.weights.selfbleu=0]}
    larger_kl: {overrides: [method=crt_rl, method.weights.kl=0.1]}
    hotter: {overrides: [method=crt_rl, method.sampling.temperature=2]}
  statements:
    - {text: CRT finds more distinct effective cases than RL with either knob turned up., metric: test/distinct_cases, arm: crt, against: [larger_kl, hotter], above: 0, unit: seeds}
