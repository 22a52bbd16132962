defaults:
  - _simulated_instruments
  - _self_

name: tripadvisor
about:
  summary: Sign-ups to a travel site, with an effect that varies by visitor (synthetic).
domain: tripadvisor  # the simulator: iv, conditional_iv or tripadvisor
instruments: 10  # the number of the instrument's levels
confounding: 1.0  # the strength of the hidden confounder
samples: ${by_scale:120,5000,5000}  # of each trial
first_batch: ${by_scale:60,1000,1000}  # samples that are drawn uniformly, before any design
trials: ${by_scale:4,6,100}  # independent repeats of the experiment
batch_size: ${by_scale:2,3,3}  # trials that are worked on at once
