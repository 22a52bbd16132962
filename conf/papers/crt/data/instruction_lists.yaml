defaults:
  - _prefixes
  - _self_

name: instruction_lists
about:
  summary: Lists of everyday instructions, for the policy to go on with (synthetic).
task: instruction
