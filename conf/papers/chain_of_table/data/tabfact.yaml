defaults:
  - _table_questions
  - _self_

name: tabfact
_target_: paperrun.methods.chain_of_table.data.Benchmark
about:
  summary: TabFact's small test split, as the paper uses it.
  credit: Chen et al. (2020), MIT licence, as prepared by the authors of Dater.
task: verify
layout: tabfact  # which benchmark's files these are
eval_limit: ${by_scale:4,10,null}
source:
  folder: tabfact
  cached_as: tabfact
  parts:
    test:
      url: https://github.com/google-research/chain-of-table/raw/a1097014b3c69ef422c95d3bf31512e092c68ed2/data.zip
      names: [test.jsonl]
      rows: 2024
