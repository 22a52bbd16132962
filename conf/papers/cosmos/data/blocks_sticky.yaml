defaults:
  - blocks
  - _self_

name: blocks_sticky
about:
  summary: As blocks_team, with the pair side by side (synthetic).
composition: sticky
