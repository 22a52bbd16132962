defaults:
  - _mathematics
  - _self_

name: small_maths
about:
  summary: A small real mixture at the paper's weights, tested on MATH-500.
  credit: The Stacks Project authors (GFDL 1.2), GSM8K by Cobbe et al. (MIT), WikiText by Merity et al. (CC BY-SA 3.0). MATH is by Hendrycks et al. (2021), MIT licence.
corpora:
  papers: {weight: 2, named: stacks}
  word_problems: {weight: 4, named: gsm8k, columns: [question, answer]}
  code: {weight: 1, builtin: sympy}
  replay: {weight: 0.368421, named: wikitext, lines: true}
problems: math500
source:
  stacks:
    folder: stacks-latex
    parts:
      train_fields: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/fields.tex", names: [train/*.jsonl]}
      train_schemes: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/schemes.tex", names: [train/*.jsonl]}
      train_sheaves: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/sheaves.tex", names: [train/*.jsonl]}
      train_modules: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/modules.tex", names: [train/*.jsonl]}
      train_homology: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/homology.tex", names: [train/*.jsonl]}
      train_topology: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/topology.tex", names: [train/*.jsonl]}
      val_brauer: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/brauer.tex", names: [validation/*.jsonl]}
      val_sets: {url: "https://raw.githubusercontent.com/stacks/stacks-project/4ac4815d/sets.tex", names: [validation/*.jsonl]}
  gsm8k:
    folder: gsm8k
    parts:
      train: {url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/train.jsonl", rows: 7473}
      test: {url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl", rows: 1319}
  wikitext:
    folder: wikitext-2-raw
    cached_as: wikitext-2-replay
    hub: Salesforce/wikitext
    hub_config: wikitext-2-raw-v1
    parts:
      train: {names: [wiki.train.raw, train-*.parquet]}
      val: {names: [wiki.valid.raw, validation-*.parquet], hub_split: validation}
  math500:
    folder: math500
    hub: HuggingFaceH4/MATH-500
    parts:
      test: {names: [test.jsonl], rows: 500}
