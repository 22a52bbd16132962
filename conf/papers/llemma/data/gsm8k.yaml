defaults:
  - _mathematics
  - _self_

name: gsm8k
about:
  summary: GSM8K's word problems, with its training split as a corpus.
  credit: Cobbe et al. (2021), MIT licence.
corpora:
  gsm8k: {weight: 1, named: gsm8k, columns: [question, answer]}
problems: gsm8k
style: word
source:
  gsm8k:
    folder: gsm8k
    parts:
      train: {url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/train.jsonl", rows: 7473}
      test: {url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl", rows: 1319}
