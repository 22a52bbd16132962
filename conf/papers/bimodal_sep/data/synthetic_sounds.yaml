defaults:
  - _sounds
  - _self_

name: synthetic_sounds
about:
  summary: Ten kinds of tones, chirps and noises (synthetic).
layout: synthetic  # which reader takes the files
