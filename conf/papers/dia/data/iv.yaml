defaults:
  - _simulated_instruments
  - _self_

name: iv
about:
  summary: Two instruments that move the treatment, among some that do not (synthetic).
domain: iv  # the simulator: iv, conditional_iv or tripadvisor
instruments: 5  # the number of the instrument's levels
confounding: 0.5  # the strength of the hidden confounder
samples: ${by_scale:120,1000,1000}  # of each trial
first_batch: ${by_scale:60,200,200}  # samples that are drawn uniformly, before any design
trials: ${by_scale:4,100,100}  # independent repeats of the experiment
batch_size: ${by_scale:2,25,25}  # trials that are worked on at once
