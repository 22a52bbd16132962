defaults:
  - _series_table
  - _self_

name: melbourne_temperature
about:
  summary: Ten years of daily minimum temperatures in Melbourne, with two days absent.
  credit: Australian Bureau of Meteorology, through the Time Series Data Library.
horizons: [96, 192, 336]
source:
  folder: melbourne_temperature
  parts:
    melbourne_temperature:
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/daily-min-temperatures.csv
      rows: 3650
