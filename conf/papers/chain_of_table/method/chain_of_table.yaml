# @package _global_
defaults:
  - _table_answering
  - _self_

method:
  name: chain_of_table
  about:
    summary: Answers a question about a table by letting a language model filter, group and sort it first.
  chain:
    operations: [add_column, select_row, select_column, group_by, sort_by]  # those that a chain may use
    order: fixed  # each at most once, in that order; or free
    max_steps: 5  # operations in a chain, at most
    guards: authors  # or minimal, which checks only names and lengths, and sorts dates and strings too
    selection_samples: 8  # voted on, for rows and for columns
    plan_samples: 1  # replies that are drawn to choose the next operation
    selection: threshold  # in constrained decoding: keep what is likelier than not, or vote on drawn sets
