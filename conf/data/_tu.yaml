defaults:
  - _graphs
  - _self_

_target_: paperrun.data.graphs.sets.TuSet
node_attributes: false  # the published results on these sets use node labels alone
