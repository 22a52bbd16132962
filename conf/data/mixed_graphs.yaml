defaults:
  - _graphs
  - _self_

name: mixed_graphs
_target_: paperrun.methods.rqgnn.synthetic.MixedGraphs
about:
  summary: Graphs with two node types, which the anomalies' edges mix more often (synthetic).
normal: ${by_scale:45,1700,1700}  # the number of normal graphs
anomalous: ${by_scale:15,300,300}  # the number of anomalous graphs
mixing: [0.3, 0.5]  # in normal and in anomalous graphs
seed: 0  # of the generated data
