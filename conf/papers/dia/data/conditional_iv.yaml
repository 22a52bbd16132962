defaults:
  - _simulated_instruments
  - _self_

name: conditional_iv
about:
  summary: Instruments whose direction depends on a covariate (synthetic).
domain: conditional_iv
instruments: 10
confounding: 0.5
samples: ${by_scale:120,5000,5000}  # of each trial
first_batch: ${by_scale:60,1000,1000}
trials: ${by_scale:4,20,100}
batch_size: ${by_scale:2,5,5}  # trials that are worked on at once
