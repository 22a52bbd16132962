# @package _global_
defaults:
  - _table_answering
  - _self_

method:
  name: end_to_end
  about:
    summary: One prompt with the table and the question.
    baseline_of: chain_of_table
  demonstrations: 0
