# @package _global_
# Each loss left out, fewer sources in a mixture, and full supervision, on ESC-10.
study:
  seeds: [0, 1, 2]
  overrides: [data=esc10, data.sources=4]
  arms:
    bimodal_sep: {}
    no_contrastive: {overrides: [method=bimodal_sep, method.losses.contrastive=0]}
    no_consistency: {overrides: [method=bimodal_sep, method.losses.consistency=0]}
    two_sources: {overrides: [method=bimodal_sep, data.sources=2]}
    three_sources: {overrides: [method=bimodal_sep, data.sources=3]}
    supervised: {overrides: [method=bimodal_sep, method.mode=supervised]}
  statements:
    - {text: Both extra losses are needed., metric: test/sdr, arm: bimodal_sep, against: [no_contrastive, no_consistency], above: 0, unit: seeds}
