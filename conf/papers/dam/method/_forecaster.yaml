# @package _global_
# What DAM and its baselines share.
defaults:
  - override /data: waves

method:
  about:
    paper: >-
      DAM: Towards a Foundation Model for Time Series Forecasting. Darlow, Deng, Hassan, Asenov, Singh, Joosen,
      Barker and Storkey, ICLR 2024, arXiv:2407.17880.
    kinds: [series]
    parallel: items
    better:
      {mse: min, mse_96: min, mse_192: min, mse_336: min, mse_720: min,
       mae: min, mae_96: min, mae_192: min, mae_336: min, mae_720: min,
       mase: min, mae_in_units: min, tuned_mse: min, tuned_mae: min, imputation_mse: min, interpolation_mse: min}
    unsupported: {fsdp: its weights are too few to shard. Use hardware=ddp.}
    published:
      data: [etth1, etth2, ettm1, ettm2, electricity, traffic, weather, exchange, illness]
