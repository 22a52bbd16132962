defaults:
  - _series_table
  - _self_

name: weather
about:
  summary: 21 weather measurements in Jena, every 10 minutes of 2020.
  credit: Max Planck Institute for Biogeochemistry, as packaged for Autoformer (Wu et al., 2021).
duplicates: mean
source:
  folder: ltsf/weather
  encoding: latin-1
  parts:
    weather:
      url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/weather/weather.csv
      rows: 52696
