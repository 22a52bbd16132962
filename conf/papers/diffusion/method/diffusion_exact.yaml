# @package _global_
defaults:
  - _samplers
  - _self_

method:
  name: diffusion_exact
  _target_: paperrun.methods.diffusion.module.ExactSampling
  about:
    summary: The same samplers on the exact score of a Gaussian mixture, which is fitted first to other data.
    baseline_of: diffusion
  rate_steps: ${by_scale:[12],[100,200,400,800,1600,3200],[100,200,400,800,1600,3200,6400]}  # each T at which a mixture's TV is measured
  fit_from: ${by_scale:8,400,400}  # slopes are fitted from this T on
  components: ${by_scale:2,10,10}  # of the fitted mixture
  ridge: 1.0e-3  # added to its variances
