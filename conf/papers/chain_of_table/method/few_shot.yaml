# @package _global_
defaults:
  - _table_answering
  - _self_

method:
  name: few_shot
  about:
    summary: The same, after solved examples.
    baseline_of: chain_of_table
