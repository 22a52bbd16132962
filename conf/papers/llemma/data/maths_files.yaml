defaults:
  - _mathematics
  - _self_

name: maths_files
about:
  summary: Your own corpora, problems or theorems.
