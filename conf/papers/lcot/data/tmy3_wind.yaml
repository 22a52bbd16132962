defaults:
  - _angles
  - _self_

name: tmy3_wind
_target_: paperrun.methods.lcot.files.WindDays
about:
  summary: A year of daily wind directions at two US stations.
  credit: Typical Meteorological Year 3, US National Renewable Energy Laboratory, as shipped with pvlib.
source:
  folder: tmy3_wind
  parts:
    Greensboro: {url: "https://raw.githubusercontent.com/pvlib/pvlib-python/main/pvlib/data/723170TYA.CSV", rows: 8760}
    Sand Point: {url: "https://raw.githubusercontent.com/pvlib/pvlib-python/main/pvlib/data/703165TY.csv", rows: 8760}
