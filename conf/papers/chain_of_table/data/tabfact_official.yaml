defaults:
  - _table_questions
  - _self_

name: tabfact_official
_target_: paperrun.methods.chain_of_table.data.Benchmark
about:
  summary: TabFact's small test split from its own repository, with lemmatised statements.
  credit: Chen et al. (2020), MIT licence.
task: verify
layout: tabfact_official  # which benchmark's files these are
eval_limit: ${by_scale:4,10,null}
source:
  folder: tabfact
  cached_as: tabfact_official
  parts:
    test:
      url: https://github.com/wenhuchen/Table-Fact-Checking/archive/948b5560e2f7f8c9139bd91c7f093346a2bb56a8.zip
      saved_as: master.zip
      names: [Table-Fact-Checking*.zip]
      rows: 1998
