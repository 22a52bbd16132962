# @package _global_
# One small DAM, trained on ETTh1, against DLinear there and zero-shot on ETTh2 (about 10 minutes).
# Every test window is scored. DAM and DLinear each got the best of three learning rates on ETTh1's validation split.
# scale=paper trains DAM on the mixture, less ETTh2 and ETTm2, which are one transformer, and then tests it on ETTh1.
study:
  seeds: [0, 1, 2]
  arms:
    dam:
      overrides: ${by_scale:${..dlinear.overrides},${..dlinear.overrides},['data=ltsf_mix','~data.sets.etth2','~data.sets.ettm2']}
    dlinear: &etth1 {overrides: [data=etth1, "data.horizons=[96,336]"]}
    seasonal_naive: *etth1
    seasonal_mean: *etth1
    dam_basis: *etth1
    dam_etth1: {starts_from: dam, overrides: [stage=test, data=etth1, "data.horizons=[96,336]"]}
    dam_etth2: {starts_from: dam, overrides: [stage=test, data=etth2, "data.horizons=[96,336]"]}
    dlinear_etth2: {starts_from: dlinear, overrides: [stage=test, data=etth2, "data.horizons=[96,336]"]}
    seasonal_naive_etth2: {overrides: [method=seasonal_naive, data=etth2, "data.horizons=[96,336]"]}
    seasonal_mean_etth2: {overrides: [method=seasonal_mean, data=etth2, "data.horizons=[96,336]"]}
  statements:
    - {text: "On ETTh1, one DAM for both horizons has a lower MSE than a DLinear for each.", metric: test/mse, arm: &dam "${by_scale:dam,dam,dam_etth1}", against: dlinear, below: 0, unit: seeds}
    - {text: "On ETTh1, its MSE at 96 steps is at most 0.45.", metric: test/mse_96, arm: *dam, below: 0.45, unit: seeds}
    - {text: "On ETTh1, its MSE at 336 steps is at most 0.50.", metric: test/mse_336, arm: *dam, below: 0.5, unit: seeds}
    - {text: "Zero-shot on ETTh2, it beats seasonal naive at 96 steps.", metric: test/mse_96, arm: dam_etth2, against: seasonal_naive_etth2, below: 0, unit: seeds}
    - {text: "Zero-shot on ETTh2, it beats seasonal naive at 336 steps.", metric: test/mse_336, arm: dam_etth2, against: seasonal_naive_etth2, below: 0, unit: seeds}
    - {text: "Zero-shot on ETTh2, it beats the seasonal mean.", metric: test/mse, arm: dam_etth2, against: seasonal_mean_etth2, below: 0, unit: seeds}
    - {text: "Zero-shot on ETTh2, it beats the DLinear of ETTh1.", metric: test/mse, arm: dam_etth2, against: dlinear_etth2, below: 0, unit: seeds}
