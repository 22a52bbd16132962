# @package _global_
# DAM's baselines on ETTh1 and ETTh2. DLinear takes a minute a seed on one core, and PatchTST about 40 minutes.
# DAM's own figures are unconfirmed, and so are not among the cells.
study:
  seeds: 5
  overrides: [scale=paper]
  tables:
    - source: Nie et al. (2023), PatchTST's table of multivariate forecasts
      metric: test/mse
      cells:
        dlinear_etth1_96: {overrides: [method=dlinear, data=etth1, "data.horizons=[96]"], published: 0.375}
        dlinear_etth1_336: {overrides: [method=dlinear, data=etth1, "data.horizons=[336]"], published: 0.439}
        dlinear_etth2_96: {overrides: [method=dlinear, data=etth2, "data.horizons=[96]"], published: 0.289}
        dlinear_etth2_336: {overrides: [method=dlinear, data=etth2, "data.horizons=[336]"], published: 0.448}
        patchtst_etth1_96: {overrides: [method=patchtst, data=etth1, "data.horizons=[96]"], published: 0.375, seeds: 3,
          caveat: &whole "We score every test window, and its authors' code leaves out the last batch."}
        patchtst_etth1_336: {overrides: [method=patchtst, data=etth1, "data.horizons=[336]"], published: 0.431, seeds: 3, caveat: *whole}
        patchtst_etth2_96: {overrides: [method=patchtst, data=etth2, "data.horizons=[96]"], published: 0.274, seeds: 3, caveat: *whole}
        patchtst_etth2_336: {overrides: [method=patchtst, data=etth2, "data.horizons=[336]"], published: 0.331, seeds: 3, caveat: *whole}
