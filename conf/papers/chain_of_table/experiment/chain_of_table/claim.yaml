# @package _global_
# Chain-of-Table against one prompt, with a small local model on 20 small tables a benchmark (about 20 minutes of one core).
# Every arm is greedy, so the later seeds are answered from the cache, and the intervals are over questions.
# Nothing is tuned.
study:
  seeds: [0, 1, 2]
  overrides: ["data.max_cells=${by_scale:60,60,'null'}", "data.eval_limit=${by_scale:2,20,'null'}"]
  arms:
    chain_wikitq: {overrides: [method=chain_of_table, data=wikitq]}
    end_to_end_wikitq: {overrides: [method=end_to_end, data=wikitq]}
    few_shot_wikitq: {overrides: [method=few_shot, data=wikitq]}
    thought_wikitq: {overrides: [method=chain_of_thought, data=wikitq]}
    chain_tabfact: {overrides: [method=chain_of_table, data=tabfact]}
    end_to_end_tabfact: {overrides: [method=end_to_end, data=tabfact]}
    few_shot_tabfact: {overrides: [method=few_shot, data=tabfact]}
    thought_tabfact: {overrides: [method=chain_of_thought, data=tabfact]}
    free_chain_wikitq: {overrides: [method=chain_of_table, data=wikitq, method.decoding=free, "method.chain.selection_samples=${by_scale:2,1,8}"]}
  statements:
    - {text: "On WikiTQ, Chain-of-Table is more accurate than end-to-end prompting.", metric: test/accuracy, arm: chain_wikitq, against: end_to_end_wikitq, above: 0, unit: items}
    - {text: It is on TabFact., metric: test/accuracy, arm: chain_tabfact, against: end_to_end_tabfact, above: 0, unit: items}
    - {text: "On WikiTQ, it beats few-shot and chain-of-thought prompting.", metric: test/accuracy, arm: chain_wikitq, against: [few_shot_wikitq, thought_wikitq], above: 0, unit: items}
    - {text: It does on TabFact., metric: test/accuracy, arm: chain_tabfact, against: [few_shot_tabfact, thought_tabfact], above: 0, unit: items}
