# @package _global_
# Training on mixtures of four ESC-10 sources, with the small embedding as the classifier (about an hour of one core).
# All arms share the network and steps. The first two have the best rate of 0.003, 0.01 and 0.03 by val/sdr at seed 100.
# The baseline's best was the lowest, so it also tried 0.001. scale=paper takes CLAP and your copy of MUSIC, from the
# folder of that name or from data.path.
study:
  seeds: 8
  overrides:
    - data=${by_scale:esc10,esc10,music}
    - data.path=${by_scale:'null','null',MUSIC}
    - data.sources=4
    - data.split.seed=${seed}
    - trainer.max_steps=${by_scale:4,2000,'null'}
    - trainer.val_check_interval=${by_scale:2,2000,'null'}
  arms:
    bimodal_sep: {}
    mix_and_separate: {overrides: ["method.lr=${by_scale:0.003,0.003,0.001}"]}
    semi: {seeds: 3, overrides: [method=bimodal_sep, method.mode=semi]}
    few_supervised: {seeds: 3, overrides: [method=bimodal_sep, method.mode=supervised, method.single_share=0.05]}
    bimodal_sep_mixture: {}
    bimodal_sep_ideal_mask: {}
  statements:
    - {text: "With a pretrained classifier in CLAP's place, weak supervision gives a higher SDR than mix-and-separate.",
       metric: test/sdr, arm: bimodal_sep, against: mix_and_separate, above: 0, unit: seeds, requires: {method.embedding.name: small}}
    - {text: It does so with CLAP.,
       metric: test/sdr, arm: bimodal_sep, against: mix_and_separate, above: 0, unit: seeds, requires: {method.embedding.name: clap}}
    - {text: Adding mixtures to 5% of single sources beats those sources alone., metric: test/sdr, arm: semi, against: few_supervised, above: 0, unit: seeds}
    - {text: Weak supervision beats the untouched mixture., ours: true,
       metric: test/sdr, arm: bimodal_sep, against: bimodal_sep_mixture, above: 0, unit: seeds}
