defaults:
  - blocks
  - _self_

name: blocks_team
about:
  summary: Block pushing in which two objects of one colour move together, tested on new pairs (synthetic).
composition: team
