defaults:
  - _mixture
  - _self_

name: gaussian_mixture
_target_: paperrun.methods.diffusion.data.StatedMixture
about:
  summary: A mixture of round Gaussians that you state (synthetic).
weights: [0.3, 0.5, 0.2]  # of the mixture's components
means: [-2.0, 0.5, 2.5]  # in more dimensions, a list for each component
deviations: [0.3, 0.5, 0.25]  # each component's standard deviation
