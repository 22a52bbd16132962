defaults:
  - _complexes
  - _self_

name: dimers_folder
_target_: paperrun.methods.gapn.files.PredictedDimers
about:
  summary: Your own predicted dimers of one complex, to assemble in stage=predict.
path: ???
subunits_path: null  # null takes subunits.json in the folder
