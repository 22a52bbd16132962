defaults:
  - _prefixes
  - _self_

name: word_game
about:
  summary: Get a noisy echo to say listed words; no language model is used (synthetic).
task: word_game
batch_size: ${by_scale:4,64,128}
eval_limit: null
