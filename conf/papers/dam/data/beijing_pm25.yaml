defaults:
  - _series_table
  - _self_

name: beijing_pm25
about:
  summary: Hourly PM2.5 in Beijing, with 2,067 missing values, and the weather.
  credit: Liang et al., Proceedings of the Royal Society A 471 (2015), through the UCI repository.
time_column: [year, month, day, hour]
value_columns: [pm2.5, DEWP, TEMP, PRES]
source:
  folder: beijing_pm25
  parts:
    beijing_pm25:
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/pollution.csv
      rows: 43824
