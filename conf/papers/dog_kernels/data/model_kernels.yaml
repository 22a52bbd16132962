defaults:
  - _model_kernels
  - _self_

name: model_kernels
about:
  summary: The kernels of your own models, from files or the Hub.
