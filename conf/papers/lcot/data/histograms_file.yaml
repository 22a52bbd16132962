defaults:
  - _files
  - _angles
  - _self_

name: histograms_file
_target_: paperrun.methods.lcot.files.HistogramsFile
about:
  summary: Your own circular histograms, one per row.
path: ???
group_column: group  # names the distribution that a row belongs to
label_column: label  # has the group's class; may be absent
