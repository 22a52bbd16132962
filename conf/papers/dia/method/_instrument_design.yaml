# @package _global_
# What DIA and its baselines share: the estimator, and what it is judged by.
defaults:
  - override /data: iv

method:
  about:
    paper: >-
      Adaptive Instrument Design for Indirect Experiments. Chandak, Shankar, Syrgkanis and Brunskill,
      ICLR 2024, arXiv:2312.02438.
    kinds: [instruments]
    parallel: items
    better:
      mse: min
      median_mse: min
      log10_mse: min
      mse_ratio: min
      variance_ratio: min
      predicted_rmse: min
      predicted_gain: max
    unsupported:
      fsdp: its few weights are not worth sharding. Use hardware=ddp.
      optimizer: every round, and the forecast of the gain, starts Adam afresh.
      scheduler: the rate falls anew in every round. Set method.final_lr_share.
    published:
      data: [iv, conditional_iv, tripadvisor]
      ours:
        - The settings are from the authors' code, and are not confirmed from the paper.
  estimator: ${pick:${data.name},{conditional_iv:linear,tripadvisor:network},2sls}  # 2sls, linear or network
  target: >-  # whose error counts: the outcome g(x, a), or the effect
    ${pick:${data.name}, {iv_file: effect, angrist_evans: effect}, outcome}
  ridge: 1.0e-5  # the penalty that keeps the estimator's fits stable
  network:
    hidden: 8  # units of the estimator's networks
    steps: ${by_scale:5,1000,1000}  # of Adam, for each stage
    warm_steps: ${by_scale:3,100,500}  # for a replicate, from its last fit
    damping: 1.0e-3  # for each row, added to the Hessians' eigenvalues
