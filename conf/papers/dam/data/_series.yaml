defaults:
  - _windows
  - _self_

split:
  val: 0.1  # the share that is held out for validation
  test: 0.2  # the share that is held out for the test
  rows: null  # instead of shares: the rows at which training, validation and test end
  per_series: false  # split each series by its own timestamps
step: null  # the sampling interval, such as 15min; null takes the median gap
horizons: [96, 192, 336, 720]  # steps, to score; null takes those that fit
horizon: null  # steps of forecast.csv; null takes the shortest of the horizons
origin: null  # forecast.csv starts at this time, and ignores the rows from there on
