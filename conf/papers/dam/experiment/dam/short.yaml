# @package _global_
# A short form of dam/claim, with ETTh1 alone, a tenth of DAM's steps and a third of DLinear's (about 5 minutes of one core).
study:
  short_form_of: dam/claim
  seeds: 3
  overrides: [data=etth1, "data.horizons=[96,336]"]
  arms:
    dam: {}
    dlinear: {}
    seasonal_naive: {deterministic: true}
    seasonal_mean: {deterministic: true}
  statements:
    - {text: "On ETTh1, one DAM for both horizons has a lower MSE than a DLinear for each.", metric: test/mse, arm: dam, against: dlinear, below: 0, unit: seeds}
