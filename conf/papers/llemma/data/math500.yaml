defaults:
  - _mathematics
  - _self_

name: math500
about:
  summary: The 500 problems of MATH-500.
  credit: MATH is by Hendrycks et al. (2021), MIT licence; the subset is by Lightman et al. (2023).
problems: math500
source:
  math500:
    folder: math500
    hub: HuggingFaceH4/MATH-500
    parts:
      test: {names: [test.jsonl], rows: 500}
