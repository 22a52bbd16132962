# @package _global_
# The paper's Table 1, without NES, for which we have no method.
# At 16 x 16 a seed takes from 7 minutes of one core, for an MLP, to many hours. The larger games need a GPU.
# At D = 32 the released code's rate of 1e-4 learns too slowly, so those cells take scale=quick's rate, which is set for that width.
study:
  seeds: 5
  overrides: [scale=paper]
  tables:
    - &table
      source: Liu et al. (2024), Table 1
      runs: 5
      decimals: 4
      metric: test/nash_gap
      overrides: [method.task=nash, "data.shape=[16,16]"]
      cells:
        gap_16x16_d32_k2: {overrides: &d32_k2 [method=nfg_transformer, method.width=32, method.blocks=2, method.action_layers=1, method.lr=3e-3], published: 0.2239,
          caveat: &rate "The learning rate is 0.003, and not the released code's 0.0001."}
        gap_16x16_d32_k4: {overrides: &d32_k4 [method=nfg_transformer, method.width=32, method.blocks=4, method.action_layers=1, method.lr=3e-3], published: 0.0466, caveat: *rate}
        gap_16x16_d32_k8: {overrides: &d32_k8 [method=nfg_transformer, method.width=32, method.blocks=8, method.action_layers=1, method.lr=3e-3], published: 0.0344, caveat: *rate}
        gap_16x16_d64_k8_a0: {overrides: &d64_k8_a0 [method=nfg_transformer, method.width=64, method.blocks=8, method.action_layers=0], published: 0.0332}
        gap_16x16_d64_k8_a1: {overrides: &d64_k8_a1 [method=nfg_transformer, method.width=64, method.blocks=8, method.action_layers=1], published: 0.0308}
        gap_16x16_d64_k8: {overrides: &d64_k8 [method=nfg_transformer, method.width=64, method.blocks=8, method.action_layers=2], published: 0.0243}
        gap_16x16_d128_k2: {overrides: &d128_k2 [method=nfg_transformer, method.width=128, method.blocks=2, method.action_layers=1], published: 0.2090}
        gap_16x16_d128_k4: {overrides: &d128_k4 [method=nfg_transformer, method.width=128, method.blocks=4, method.action_layers=1], published: 0.0429}
        gap_16x16_d128_k8: {overrides: &d128_k8 [method=nfg_transformer, method.width=128, method.blocks=8, method.action_layers=1], published: 0.0308}
        gap_16x16_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.2770}
        gap_16x16_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.3905}
    - <<: *table
      metric: test/nash_gap
      overrides: [method.task=nash, "data.shape=[64,64]"]
      cells:
        gap_64x64_d32_k2: {overrides: *d32_k2, published: 0.1685, caveat: *rate}
        gap_64x64_d32_k4: {overrides: *d32_k4, published: 0.1096, caveat: *rate}
        gap_64x64_d32_k8: {overrides: *d32_k8, published: 0.0554, caveat: *rate}
        gap_64x64_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.0661}
        gap_64x64_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.0545}
        gap_64x64_d64_k8: {overrides: *d64_k8, published: 0.0542}
        gap_64x64_d128_k2: {overrides: *d128_k2, published: 0.1665}
        gap_64x64_d128_k4: {overrides: *d128_k4, published: 0.0981}
        gap_64x64_d128_k8: {overrides: *d128_k8, published: 0.0502}
        gap_64x64_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.2132}
        gap_64x64_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.3248}
    - <<: *table
      metric: test/nash_gap
      overrides: [method.task=nash, "data.shape=[8,8,8]"]
      cells:
        gap_8x8x8_d32_k2: {overrides: *d32_k2, published: 0.1344, caveat: *rate}
        gap_8x8x8_d32_k4: {overrides: *d32_k4, published: 0.0892, caveat: *rate}
        gap_8x8x8_d32_k8: {overrides: *d32_k8, published: 0.0484, caveat: *rate}
        gap_8x8x8_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.0636}
        gap_8x8x8_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.0478}
        gap_8x8x8_d64_k8: {overrides: *d64_k8, published: 0.0437}
        gap_8x8x8_d128_k2: {overrides: *d128_k2, published: 0.1274}
        gap_8x8x8_d128_k4: {overrides: *d128_k4, published: 0.0804}
        gap_8x8x8_d128_k8: {overrides: *d128_k8, published: 0.0412}
        gap_8x8x8_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.1431}
        gap_8x8x8_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.1741}
    - <<: *table
      metric: test/nash_gap
      overrides: [method.task=nash, "data.shape=[16,16,16]"]
      cells:
        gap_16x16x16_d32_k2: {overrides: *d32_k2, published: 0.0796, caveat: *rate}
        gap_16x16x16_d32_k4: {overrides: *d32_k4, published: 0.0553, caveat: *rate}
        gap_16x16x16_d32_k8: {overrides: *d32_k8, published: 0.0334, caveat: *rate}
        gap_16x16x16_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.0384}
        gap_16x16x16_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.0325}
        gap_16x16x16_d64_k8: {overrides: *d64_k8, published: 0.0314}
        gap_16x16x16_d128_k2: {overrides: *d128_k2, published: 0.0769}
        gap_16x16x16_d128_k4: {overrides: *d128_k4, published: 0.0530}
        gap_16x16x16_d128_k8: {overrides: *d128_k8, published: 0.0297}
        gap_16x16x16_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.0929}
        gap_16x16x16_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.1381}
    - <<: *table
      metric: test/mse
      overrides: [method.task=deviation_gain, "data.shape=[16,16]"]
      cells:
        gain_16x16_d32_k2: {overrides: *d32_k2, published: 0.0949, caveat: *rate}
        gain_16x16_d32_k4: {overrides: *d32_k4, published: 0.0248, caveat: *rate}
        gain_16x16_d32_k8: {overrides: *d32_k8, published: 0.0067, caveat: *rate}
        gain_16x16_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.0056}
        gain_16x16_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.0007}
        gain_16x16_d64_k8: {overrides: *d64_k8, published: 0.0005}
        gain_16x16_d128_k2: {overrides: *d128_k2, published: 0.0159}
        gain_16x16_d128_k4: {overrides: *d128_k4, published: 0.0013}
        gain_16x16_d128_k8: {overrides: *d128_k8, published: 0.0001}
        gain_16x16_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.1789}
        gain_16x16_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.3854}
    - <<: *table
      metric: test/mse
      overrides: [method.task=deviation_gain, "data.shape=[64,64]"]
      cells:
        gain_64x64_d32_k2: {overrides: *d32_k2, published: 0.5008, caveat: *rate}
        gain_64x64_d32_k4: {overrides: *d32_k4, published: 0.3755, caveat: *rate}
        gain_64x64_d32_k8: {overrides: *d32_k8, published: 0.2989, caveat: *rate}
        gain_64x64_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.1549}
        gain_64x64_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.0784}
        gain_64x64_d64_k8: {overrides: *d64_k8, published: 0.0759}
        gain_64x64_d128_k2: {overrides: *d128_k2, published: 0.1922}
        gain_64x64_d128_k4: {overrides: *d128_k4, published: 0.1361}
        gain_64x64_d128_k8: {overrides: *d128_k8, published: 0.0161}
        gain_64x64_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.8153}
        gain_64x64_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.8354}
    - <<: *table
      metric: test/mse
      overrides: [method.task=deviation_gain, "data.shape=[8,8,8]"]
      cells:
        gain_8x8x8_d32_k2: {overrides: *d32_k2, published: 0.5206, caveat: *rate}
        gain_8x8x8_d32_k4: {overrides: *d32_k4, published: 0.3679, caveat: *rate}
        gain_8x8x8_d32_k8: {overrides: *d32_k8, published: 0.3582, caveat: *rate}
        gain_8x8x8_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.2848}
        gain_8x8x8_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.1830}
        gain_8x8x8_d64_k8: {overrides: *d64_k8, published: 0.1942}
        gain_8x8x8_d128_k2: {overrides: *d128_k2, published: 0.3154}
        gain_8x8x8_d128_k4: {overrides: *d128_k4, published: 0.0955}
        gain_8x8x8_d128_k8: {overrides: *d128_k8, published: 0.0487}
        gain_8x8x8_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.5433}
        gain_8x8x8_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.5623}
    - <<: *table
      metric: test/mse
      overrides: [method.task=deviation_gain, "data.shape=[16,16,16]"]
      cells:
        gain_16x16x16_d32_k2: {overrides: *d32_k2, published: 0.6649, caveat: *rate}
        gain_16x16x16_d32_k4: {overrides: *d32_k4, published: 0.6173, caveat: *rate}
        gain_16x16x16_d32_k8: {overrides: *d32_k8, published: 0.5825, caveat: *rate}
        gain_16x16x16_d64_k8_a0: {overrides: *d64_k8_a0, published: 0.5583}
        gain_16x16x16_d64_k8_a1: {overrides: *d64_k8_a1, published: 0.4961}
        gain_16x16x16_d64_k8: {overrides: *d64_k8, published: 0.4725}
        gain_16x16x16_d128_k2: {overrides: *d128_k2, published: 0.5357}
        gain_16x16x16_d128_k4: {overrides: *d128_k4, published: 0.4153}
        gain_16x16x16_d128_k8: {overrides: *d128_k8, published: 0.3641}
        gain_16x16x16_equivariant_mlp: {overrides: [method=equivariant_mlp], published: 0.7914}
        gain_16x16x16_mlp: {overrides: [method=nfg_transformer_mlp], published: 0.7906}
