defaults:
  - _table_questions
  - _self_

name: fetaqa
_target_: paperrun.methods.chain_of_table.data.Benchmark
about:
  summary: FeTaQA's test questions, with answers of a sentence.
  credit: Nan et al. (2022), CC BY-SA 4.0.
  extras: {sentences: sacrebleu}
task: sentence
layout: fetaqa  # which benchmark's files these are
eval_limit: ${by_scale:4,10,null}
source:
  folder: fetaqa
  cached_as: fetaqa
  parts:
    test:
      url: https://raw.githubusercontent.com/Yale-LILY/FeTaQA/main/data/fetaQA-v1_test.jsonl
      names: [fetaQA-v1_test.jsonl]
      rows: 2003
