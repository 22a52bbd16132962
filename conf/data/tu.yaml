defaults:
  - _tu
  - _self_

name: tu
_target_: paperrun.data.graphs.sets.AnyTuSet
about:
  summary: Any other TU classification set, as in data.tu_name=NCI1.
  credit: TUDataset (Morris et al. 2020). Each set's README names its makers.
tu_name: ???  # the set's name in the TU collection, such as NCI1
