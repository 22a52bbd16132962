defaults:
  - _simulated_instruments
  - _self_

name: tripadvisor
about:
  summary: Sign-ups to a travel site, with an effect that varies by visitor (synthetic).
domain: tripadvisor
instruments: 10
confounding: 1.0
samples: ${by_scale:120,5000,5000}  # of each trial
first_batch: ${by_scale:60,1000,1000}
trials: ${by_scale:4,6,100}
batch_size: ${by_scale:2,3,3}  # trials that are worked on at once
