# @package _global_
# Training on mixtures of four ESC-10 sources, with the small embedding in place of CLAP (about 15 minutes of one core).
# All arms share the network, rate and steps. The embedding's training and the baseline's rate were chosen on validation pairs.
# scale=paper takes CLAP and your copy of MUSIC, from the folder of that name or from data.path.
study:
  seeds: [0, 1, 2]
  overrides:
    - data=${by_scale:esc10,esc10,music}
    - data.path=${by_scale:'null','null',MUSIC}
    - data.sources=4
    - trainer.max_steps=${by_scale:4,400,'null'}
    - trainer.val_check_interval=${by_scale:2,400,'null'}
  arms:
    bimodal_sep: {}
    mix_and_separate: {}
    semi: {overrides: [method=bimodal_sep, method.mode=semi]}
    few_supervised: {overrides: [method=bimodal_sep, method.mode=supervised, method.single_share=0.05]}
    bimodal_sep_mixture: {}
    bimodal_sep_ideal_mask: {}
  statements:
    - {text: Weak supervision gives a higher SDR than mix-and-separate., metric: test/sdr, arm: bimodal_sep, against: mix_and_separate, above: 0, unit: seeds}
    - {text: Adding mixtures to 5% of single sources beats those sources alone., metric: test/sdr, arm: semi, against: few_supervised, above: 0, unit: seeds}
    - {text: Weak supervision beats the untouched mixture., metric: test/sdr, arm: bimodal_sep, against: bimodal_sep_mixture, above: 0, unit: seeds}
