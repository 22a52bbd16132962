defaults:
  - _model_kernels
  - _self_

name: mcunet
about:
  summary: MCUNet, a small network for microcontrollers.
  credit: The MIT HAN Lab (Lin et al., 2020), MIT licence.
source:
  folder: depthwise_kernels
  parts:
    weights:
      url: https://github.com/mit-han-lab/mcunet/raw/8326da6/assets/pt_ckpt/mcunet-320kb-1mb_imagenet.pth
      names: [mcunet_*.safetensors]
