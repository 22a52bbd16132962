# @package _global_
# The WikiTQ half of chain_of_table/claim, with SmolLM2-360M-Instruct (about 4 hours of one core for 400 questions).
# Prompts are continued as plain text. In a chat this model answers in sentences, which WikiTQ's evaluator counts as wrong.
study:
  seeds: 3
  overrides:
    - data=wikitq
    - method.model=${by_scale:tiny-random-long-llama,HuggingFaceTB/SmolLM2-360M-Instruct,HuggingFaceTB/SmolLM2-360M-Instruct}
    - method.backend.chat=false
    - method.decoding=constrained
    - data.eval_limit=${by_scale:2,'null','null'}
  arms:
    chain_of_table: {deterministic: true}
    end_to_end: {deterministic: true}
    few_shot: {deterministic: true}
    chain_of_thought: {deterministic: true}
  statements:
    - {text: "On WikiTQ, Chain-of-Table is more accurate than end-to-end, few-shot and chain-of-thought prompting.", metric: test/accuracy,
       arm: chain_of_table, against: [end_to_end, few_shot, chain_of_thought], above: 0, unit: items, floor: 0.066}
