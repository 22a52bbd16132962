# @package _global_
# The samplers' rates and their response to score error, and a learned score on digits (about 15 minutes of one core).
# The total variations have no sampling noise, so each seed draws its own mixture and the intervals are over mixtures.
study:
  seeds: [0, 1, 2, 3, 4]
  arms:
    exact:
      overrides: [method=diffusion_exact, data=random_mixture, data.dimensions=1, data.seed=null, "method.steps=${by_scale:8,800,800}"]
    smooth_error:
      starts_from: exact
      overrides: [stage=test, "method.samplers=[ode,ddpm]", "method.rate_steps=[]", method.error.size=0.1, method.error.frequency=2]
    rough_error:
      starts_from: exact
      overrides: [stage=test, "method.samplers=[ode,ddpm]", "method.rate_steps=[]", method.error.size=0.1, method.error.frequency=8]
    digits:
      overrides: [method=diffusion, data=digits]
  headline: Each of the four samplers' errors falls at least as fast as its bound.
  statements:
    - {text: "The ODE sampler's error falls at least as fast as its bound, logarithms included.", metric: test/slope_ode, against_metric: test/bound_slope_ode, arm: exact, below: 0, unit: seeds}
    - {text: So does DDPM's., metric: test/slope_ddpm, against_metric: test/bound_slope_ddpm, arm: exact, below: 0, unit: seeds}
    - {text: So does the accelerated ODE sampler's., metric: test/slope_ode_accelerated, against_metric: test/bound_slope_ode_accelerated, arm: exact, below: 0, unit: seeds}
    - {text: So does accelerated DDPM's., metric: test/slope_ddpm_accelerated, against_metric: test/bound_slope_ddpm_accelerated, arm: exact, below: 0, unit: seeds}
    - {text: The accelerated ODE sampler's error falls faster than the plain one's., ours: true, metric: test/slope_ode_accelerated, against_metric: test/slope_ode, arm: exact, below: 0, unit: seeds}
    - {text: Accelerated DDPM's falls faster than DDPM's., ours: true, metric: test/slope_ddpm_accelerated, against_metric: test/slope_ddpm, arm: exact, below: 0, unit: seeds}
    - {text: A rough score error hurts the ODE sampler more than a smooth one of the same size., ours: true, metric: test/tv_ode, arm: rough_error, against: [smooth_error, exact], above: 0, unit: seeds}
    - {text: It hurts DDPM less than the smooth one., ours: true, metric: test/tv_ddpm, arm: rough_error, against: smooth_error, below: 0, unit: seeds}
    - {text: "On digits, DDPM's samples are nearer to held-out images than a fitted Gaussian's.", ours: true, metric: test/nearest_ddpm, against_metric: test/nearest_gaussian, arm: digits, below: 0, unit: seeds}
    - {text: So are the ODE sampler's., ours: true, metric: test/nearest_ode, against_metric: test/nearest_gaussian, arm: digits, below: 0, unit: seeds}
