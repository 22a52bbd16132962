# @package _global_
defaults:
  - _samplers
  - _self_

method:
  name: diffusion
  _target_: paperrun.methods.diffusion.training.LearnedSampling
  about:
    summary: Learns a score by denoising, and draws from it with samplers whose convergence rates are proved.
    parallel: gradients
  rate_steps: ${by_scale:[12],[100,200,400,800],[100,200,400,800,1600,3200]}  # each T at which a mixture's TV is measured
  fit_from: ${by_scale:8,100,400}  # slopes are fitted from this T on
  network: ${pick:${data.name},{digits:mlp},${pick:${data.kind},{images:unet},mlp}}  # mlp or unet
  width: >-  # units of the MLP, or the U-Net's channels
    ${pick:${method.network},
    {unet:${by_scale:8,16,64}},
    ${pick:${data.kind},{mixture:${by_scale:8,48,512}},${by_scale:8,256,512}}}
  depth: ${by_scale:2,3,4}  # residual blocks, or the U-Net's resolutions
  derivatives: autodiff  # for the accelerated samplers; regressed trains two more networks, and suits many dimensions
  dequantise: ${pick:${data.name},{digits:0.0625},0.004}  # the width of uniform noise on training pixels in [0, 1]
  lr: ${by_scale:2.0e-3,2.0e-3,2.0e-4}  # the learning rate
  warmup: 0.05  # the share of the steps in which the rate rises; a cosine follows

trainer:
  max_steps: ${by_scale:4,${pick:${method.network},{unet:600},6000},200000}
  val_check_interval: ${by_scale:2,${pick:${method.network},{unet:200},1000},5000}
  gradient_clip_val: 1.0
  log_every_n_steps: ${by_scale:1,25,100}
