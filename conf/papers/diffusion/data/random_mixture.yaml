defaults:
  - _mixture
  - _self_

name: random_mixture
_target_: paperrun.methods.diffusion.data.RandomMixture
about:
  summary: A Gaussian mixture in any dimension, drawn from data.seed (synthetic).
components: 3  # Gaussians in the mixture
dimensions: 2  # of a point
