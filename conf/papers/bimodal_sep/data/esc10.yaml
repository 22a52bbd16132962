defaults:
  - _sounds
  - _self_

name: esc10
about:
  summary: Environmental sounds of ten classes.
  credit: Piczak (2015), from Freesound uploads, CC BY 3.0.
layout: esc10  # which reader takes the files
source:
  folder: esc10
  parts:
    clips: {url: "https://github.com/karolpiczak/ESC-10/archive/553c8f1.zip", names: ["001*/*.ogg"]}
