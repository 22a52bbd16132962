defaults:
  - _mathematics
  - _self_

name: proof_pile_2
about:
  summary: Proof-Pile-2, fetched a shard at a time and tested on MATH-500.
  credit: Azerbayev et al. (2024); each document keeps its own licence. MATH is by Hendrycks et al. (2021), MIT licence.
# The paper adds replay from the Pile at a weight of 0.147368, and from general GitHub code at 0.221053.
corpora:
  arxiv: {weight: 2, hub: EleutherAI/proof-pile-2/arxiv}
  web: {weight: 4, hub: EleutherAI/proof-pile-2/open-web-math}
  code: {weight: 1, hub: EleutherAI/proof-pile-2/algebraic-stack}
problems: math500
source:
  math500:
    folder: math500
    hub: HuggingFaceH4/MATH-500
    parts:
      test: {names: [test.jsonl], rows: 500}
