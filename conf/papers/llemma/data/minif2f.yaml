defaults:
  - _mathematics
  - _self_

name: minif2f
about:
  summary: miniF2F's statements in Lean 4.
  credit: Zheng, Han and Polu (2021), in the port that Llemma used, MIT licence.
theorems: minif2f
source:
  minif2f:
    folder: minif2f
    parts:
      test: {url: "https://raw.githubusercontent.com/wellecks/llemma_formal2formal/0931a1e27ede893b14b30da601dbf97f2b3ab42d/data/minif2f.jsonl"}
