defaults:
  - _kernels
  - _self_

_target_: paperrun.methods.dog_kernels.data.ModelKernels
path: null  # a file of weights, a model's folder, or a folder of either
models: []  # the Hub names of the models to take kernels from
select:
  convolutions: depthwise  # or ordinary, as a contrast
  include: null  # regular expressions for the layers' names
  exclude: null  # regular expressions for the names of layers to leave out
  channels_last: false  # true if the kernels are in TensorFlow's layout
  _roles_: {include: [text], exclude: [text]}
_roles_: {models: [address]}
