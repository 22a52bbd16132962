defaults:
  - _kernels
  - _self_

name: generated_kernels
about:
  summary: Templates with noise, whose classes are known (synthetic).
_target_: paperrun.methods.dog_kernels.data.GeneratedKernels
layers: ${by_scale:1,9,18}  # how many to generate
channels: ${by_scale:60,512,4096}  # kernels in each generated layer
noise: 0.4  # its length, over the template's
