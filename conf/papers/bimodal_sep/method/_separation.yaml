# @package _global_
# What the separators and their yardsticks share.
defaults:
  - override /data: synthetic_sounds

method:
  about:
    paper: >-
      Weakly-supervised Audio Separation via Bi-modal Semantic Similarity. Mahmud, Amizadeh, Koishida and Marculescu,
      ICLR 2024, arXiv:2404.01740.
    kinds: [sounds]
    extras: {audio: soxr}
    parallel: items
    better: {sdr: max, sir: max, sar: max}
    large_networks: true
    unsupported:
      fsdp: it fits on one device. Use hardware=ddp.
      deterministic: CUDA has no such kernel for the gradient of a spectrogram's reflected edges.
    published:
      data: [music, vggsound, audiocaps]
      ours:
        - This yardstick is our own, and not among the paper's.
  stft:
    size: ${by_scale:30,126,1022}  # samples in a window of the spectrogram
    hop: ${by_scale:16,64,256}  # samples between two windows
