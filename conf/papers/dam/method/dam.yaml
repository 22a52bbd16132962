# @package _global_
defaults:
  - _forecaster
  - _self_

method:
  name: dam
  _target_: paperrun.methods.dam.module.DAMForecaster
  about:
    summary: One forecaster for any series, sampling and horizon, trained on many data sets at once.
    parallel: gradients
    published:
      data: [ltsf_mix]
      ours:
        - The mixture has 8 of the paper's 25 training sets.
        - The network's widths, the ridge, and the optimiser's rate, batch and schedule are unconfirmed.
        - The 437 periods are our own reconstruction.
  network:
    width: ${by_scale:8,16,256}  # of every token
    layers: ${by_scale:2,1,4}  # blocks of the transformer
    heads: ${by_scale:2,1,4}  # of its attention
    hidden: ${by_scale:8,32,256}  # units of the feed-forward layers
    cross_basis_hidden: ${by_scale:8,128,874}  # units of the layer that mixes the basis functions
    dropout: ${by_scale:0.1,0.0,0.1}  # the rate of dropout in the transformer
    keep: 0.4625  # the share of time-value tokens left after merging: 333 of 720
    ridge: 1.0  # of the fit that gives the first coefficients
    coefficient_scale: 30  # they are multiplied by it going in, and the output's are divided by it
  history:
    points: ${by_scale:12,128,720}  # observations drawn as the context of a forecast
    sigma: ${by_scale:20,200,720}  # steps back at which an observation is half as likely to be drawn
    reach: ${by_scale:4,10,null}  # in sigmas; null draws from the whole past
    sampling: long_tail  # or latest, for the last points
    drop: 0.0  # treat this share of the past as missing
  train_points: ${by_scale:10,128,540}  # observations in a context during training
  target_points: ${by_scale:10,128,540}  # observations that a training forecast is scored on
  target_sigma: ${by_scale:20,200,720}  # steps from the origin at which a target is half as likely to be drawn
  half_life: 360  # steps from the origin at which a target counts half
  lr: ${by_scale:5.0e-3,1.5e-2,1.0e-3}  # the learning rate
  warmup: ${by_scale:0.05,0.05,0.01}  # share of each phase
  second_phase: ${by_scale:0.0,0.0,0.047619}  # share of the steps, with a schedule of its own
  clip_percentile: 90  # of the last 1,000 gradient norms
  skip: []  # self_attention, merging, tv_feed_forward, cross_attention, basis_feed_forward, cross_basis, affine
  tune: false  # also test, or predict, with the points and sigma that validate best
  tuning:
    points: ${by_scale:[6,16],[64,128,256],[360,540,720,1080,1440]}  # the values of history.points that tune tries
    sigmas: ${by_scale:[10,40],[50,100,200,400],[180,360,720,1440,2880]}  # the values of history.sigma that tune tries

monitor: val/mse

data:
  batch_size: ${by_scale:4,16,32}

trainer:
  max_steps: ${by_scale:4,2000,1050000}
  val_check_interval: ${by_scale:2,500,10000}
