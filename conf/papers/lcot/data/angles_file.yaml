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
group_column: group  # names the distribution that a row belongs to
angle_column: angle  # has the angle
weight_column: weight  # has a row's weight; may be absent
label_column: label  # has the group's class; may be absent
block_column: block  # groups of one block stay in one fold; may be absent
