defaults:
  - _graphs
  - _self_

name: tu_folder
_target_: paperrun.data.graphs.sets.TuFolder
about:
  summary: Your own graphs in the TU format, as a folder or an archive.
path: ???
