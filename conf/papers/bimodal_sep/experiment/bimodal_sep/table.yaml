# @package _global_
# The paper's SDRs in dB, without CLIPSep and the two classifiers in CLAP's place, for which we have no method.
# Its semi-supervised AudioCaps figure is left out too. All cells need a GPU, and your own copy of the data, in the
# folder that is named here or in data.path.
study:
  seeds: 3
  overrides: [scale=paper]
  tables:
    - source: Mahmud et al. (2024), Table 1
      metric: test/sdr
      caveat: Our CLAP is not the authors' checkpoint. What the published spread is over is unconfirmed, and it counts as one run's.
      overrides: [data=music, data.path=MUSIC]
      cells:
        music_1_mix_and_separate: {overrides: [method=mix_and_separate, data.sources=1], published: 8.1, spread: 0.31}
        music_2_mix_and_separate: {overrides: [method=mix_and_separate, data.sources=2], published: 5.5, spread: 0.36}
        music_3_mix_and_separate: {overrides: [method=mix_and_separate, data.sources=3], published: 4.3, spread: 0.28}
        music_4_mix_and_separate: {overrides: [method=mix_and_separate, data.sources=4], published: 3.5, spread: 0.33}
        music_2_bimodal_sep: {overrides: [method=bimodal_sep, data.sources=2], published: 7.9, spread: 0.35}
        music_3_bimodal_sep: {overrides: [method=bimodal_sep, data.sources=3], published: 7.1, spread: 0.42}
        music_4_bimodal_sep: {overrides: [method=bimodal_sep, data.sources=4], published: 6.2, spread: 0.38}
    - source: Mahmud et al. (2024), main text
      metric: test/sdr
      caveat: Our CLAP is not the authors' checkpoint, and the semi-supervised loss has weights of our own.
      overrides: [method=bimodal_sep]
      cells:
        music_supervised_5pct: {overrides: [data=music, data.path=MUSIC, method.mode=supervised, method.single_share=0.05], published: 2.6}
        music_semi_5pct: {overrides: [data=music, data.path=MUSIC, method.mode=semi, method.single_share=0.05], published: 8.8}
        music_semi_75pct: {overrides: [data=music, data.path=MUSIC, method.mode=semi, method.single_share=0.75], published: 9.5}
        vggsound_supervised: {overrides: [data=vggsound, data.path=VGGSound, method.mode=supervised], published: 2.3}
        vggsound_weak: {overrides: [data=vggsound, data.path=VGGSound], published: 2.2}
        vggsound_semi_5pct: {overrides: [data=vggsound, data.path=VGGSound, method.mode=semi, method.single_share=0.05], published: 3.1}
        audiocaps_weak: {overrides: [data=audiocaps, data.path=AudioCaps], published: 2.9}
