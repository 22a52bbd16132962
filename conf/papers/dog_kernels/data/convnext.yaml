defaults:
  - _model_kernels
  - _self_

name: convnext
about:
  summary: The paper's ConvNeXt models, from the Hub.
  credit: Liu et al. (2022) and Woo et al. (2023). The weights of V2 are CC BY-NC, so not for commercial use.
models: >-
  ${by_scale:
  [timm/convnext_tiny.fb_in1k],
  [timm/convnext_tiny.fb_in1k, facebook/convnextv2-tiny-1k-224],
  [timm/convnext_tiny.fb_in1k, facebook/convnextv2-tiny-1k-224, facebook/convnextv2-tiny-22k-224,
  facebook/convnextv2-large-1k-224, facebook/convnextv2-large-22k-224,
  facebook/convnextv2-huge-1k-224, facebook/convnextv2-huge-22k-384]}
