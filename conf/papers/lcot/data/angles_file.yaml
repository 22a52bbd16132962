defaults:
  - _files
  - _angles
  - _self_

name: angles_file
_target_: paperrun.methods.lcot.files.AnglesFile
about:
  summary: Your own angles, one per row, with a column that groups them into measures.
path: ???
unit: ???  # degrees, radians, turns, hours (also HH:MM), or the period as a number
group_column: group
angle_column: angle
weight_column: weight
label_column: label
block_column: block
