# @package _global_
# The LLaMA 2 columns of the paper's Table 1, without Binder and Dater, for which we have no method. They need a GPU.
# Its other figures, FeTaQA's among them, are of PaLM 2 and GPT-3.5, which are proprietary.
study:
  seeds: 2
  overrides: [scale=paper]
  tables:
    - source: Wang et al. (2024), Table 1
      metric: test/accuracy
      times: 100
      decimals: 2
      caveat: The prompts and their examples are our own, and the model's size of 13B is unconfirmed.
      cells:
        tabfact_end_to_end: {overrides: [method=end_to_end, data=tabfact], published: 44.86}
        tabfact_few_shot: {overrides: [method=few_shot, data=tabfact], published: 62.01}
        tabfact_chain_of_thought: {overrides: [method=chain_of_thought, data=tabfact], published: 60.52}
        tabfact_chain_of_table: {overrides: [method=chain_of_table, data=tabfact], published: 67.24}
        wikitq_end_to_end: {overrides: [method=end_to_end, data=wikitq], published: 23.90}
        wikitq_few_shot: {overrides: [method=few_shot, data=wikitq], published: 35.52}
        wikitq_chain_of_thought: {overrides: [method=chain_of_thought, data=wikitq], published: 36.05}
        wikitq_chain_of_table: {overrides: [method=chain_of_table, data=wikitq], published: 42.61}
