# @package _global_
# Three quarters of ETTh1's validation length ahead: DAM as it is, against baselines trained for that horizon.
study:
  seeds: [0, 1, 2]
  overrides: [data=etth1, "data.horizons=[2160]"]
  arms:
    trained: {overrides: [method=dam, "data.horizons=[96,192,336,720]"]}
    dam: {starts_from: trained, overrides: [stage=test, "data.horizons=[2160]"]}
    dlinear: {}
    patchtst: {}
  statements:
    - {text: "At 2,160 steps, DAM has a lower MSE than DLinear and PatchTST.", metric: test/mse_2160, arm: dam, against: [dlinear, patchtst], below: 0, unit: seeds}
