# @package _global_
# Each operation left out in turn, and one sample against eight. It needs a capable model: add method.endpoint.url and method.model.
study:
  seeds: [0, 1, 2]
  overrides: [data=wikitq, method.decoding=free]
  arms:
    chain_of_table: {}
    no_add_column: {overrides: [method=chain_of_table, "method.chain.operations=[select_row,select_column,group_by,sort_by]"]}
    no_select_row: {overrides: [method=chain_of_table, "method.chain.operations=[add_column,select_column,group_by,sort_by]"]}
    no_select_column: {overrides: [method=chain_of_table, "method.chain.operations=[add_column,select_row,group_by,sort_by]"]}
    no_group_by: {overrides: [method=chain_of_table, "method.chain.operations=[add_column,select_row,select_column,sort_by]"]}
    no_sort_by: {overrides: [method=chain_of_table, "method.chain.operations=[add_column,select_row,select_column,group_by]"]}
    one_sample: {overrides: [method=chain_of_table, method.chain.selection_samples=1]}
  statements:
    - {text: Every operation adds accuracy., metric: test/accuracy, arm: chain_of_table, against: [no_add_column, no_select_row, no_select_column, no_group_by, no_sort_by], above: 0, unit: items}
    - {text: So does voting., metric: test/accuracy, arm: chain_of_table, against: one_sample, above: 0, unit: items}
