defaults:
  - _table_questions
  - _self_

name: wikitq
_target_: paperrun.methods.chain_of_table.data.Benchmark
about:
  summary: The test questions of WikiTableQuestions.
  credit: Pasupat and Liang (2015), CC BY-SA 4.0.
task: answer
layout: wikitq  # which benchmark's files these are
eval_limit: ${by_scale:4,10,null}
source:
  folder: wikitq
  cached_as: wikitq
  parts:
    test:
      url: https://github.com/ppasupat/WikiTableQuestions/archive/refs/heads/master.zip
      names: [WikiTableQuestions*.zip]
      rows: 4344
