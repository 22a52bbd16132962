# @package _global_
defaults:
  - _table_answering
  - _self_

method:
  name: chain_of_thought
  about:
    summary: The same, after examples with written reasoning.
    baseline_of: chain_of_table
  reasons: true  # true lets the model explain before it answers
  max_tokens: ${by_scale:4,200,200}  # the most that the model writes in one reply, with its reasoning
