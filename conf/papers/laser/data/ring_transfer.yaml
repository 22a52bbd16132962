defaults:
  - _graphs
  - _self_

name: ring_transfer
kind: long_range_graphs
_target_: paperrun.methods.laser.ring_transfer.RingTransfer
about:
  summary: Cycles whose class is written on one node and read at the opposite one (synthetic).
hops: 8  # between the two nodes
classes: 5  # that the far node must be told apart by
rings: ${by_scale:100,5000,5000}  # graphs to generate
seed: 0  # of the generated data
