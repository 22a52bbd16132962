defaults:
  - _simulated_instruments
  - _self_

name: iv
about:
  summary: Two instruments that move the treatment, among some that do not (synthetic).
domain: iv
instruments: 5
confounding: 0.5
samples: ${by_scale:120,1000,1000}  # of each trial
first_batch: ${by_scale:60,200,200}
trials: ${by_scale:4,100,100}
batch_size: ${by_scale:2,25,25}  # trials that are worked on at once
