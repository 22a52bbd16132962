defaults:
  - _kernels
  - _self_

_target_: paperrun.methods.dog_kernels.data.ModelKernels
path: null  # a file of weights, a model's folder, or a folder of either
models: []  # Hub names
select:
  convolutions: depthwise  # or ordinary, as a contrast
  include: null  # regular expressions for the layers' names
  exclude: null
  channels_last: false  # TensorFlow's layout
  _roles_: {include: [text], exclude: [text]}
_roles_: {models: [address]}
