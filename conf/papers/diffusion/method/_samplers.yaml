# @package _global_
# The diffusion samplers, whatever their score.
defaults:
  - override /data: gaussian_mixture

method:
  about:
    paper: >-
      Towards Non-Asymptotic Convergence for Diffusion-Based Generative Models. Li, Wei, Chen and Chi, ICLR 2024,
      arXiv:2306.09251.
    kinds: [mixture, table, images]
    parallel: items
    better:
      denoising_loss: min
      score_error: min
      jacobian_error: min
      tv_ode: min
      tv_ode_accelerated: min
      tv_ddpm: min
      tv_ddpm_accelerated: min
      nearest_ode: min
      nearest_ode_accelerated: min
      nearest_ddpm: min
      nearest_ddpm_accelerated: min
    unsupported: {fsdp: its few weights are not worth sharding. Use hardware=ddp.}
    published:
      data: [gaussian_mixture, random_mixture]
      ours:
        - The paper proves rates and has no experiments, so the data and every size are our own.
  samplers: ${pick:${data.kind},{mixture:[ode,ode_accelerated,ddpm,ddpm_accelerated]},[ode,ddpm]}  # among ode, ode_accelerated, ddpm and ddpm_accelerated
  steps: ${by_scale:8,400,1000}  # T, of the samples and of test/tv_*
  c0: ${pick:${data.kind},{mixture:${by_scale:1.0,2.0,2.0}},${by_scale:1.0,1.5,1.5}}  # beta_1 = T^-c0
  c1: ${pick:${data.kind},{mixture:${by_scale:2.0,8.0,8.0}},${by_scale:2.0,3.5,3.5}}  # beta_t <= c1 ln(T) / T
  samples: >-  # from each sampler
    ${by_scale:16,
    ${pick:${data.name},{mnist:128,cifar10:64,cifar100:64,gtsrb:64,image_folder:64},1000},
    10000}
  error:  # adds size * sin(frequency * x) to the score
    size: 0.0  # of an error that is added to the score, size * sin(frequency * x)
    frequency: 2.0  # of that error
