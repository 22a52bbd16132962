# @package _global_
# The TabFact half of chain_of_table/claim, with SmolLM2-360M-Instruct (about 3 hours of one core for 500 questions).
defaults: [chain_of_table/smollm_wikitq, _self_]

study:
  overrides:
    - data=tabfact
    - method.model=${by_scale:tiny-random-long-llama,HuggingFaceTB/SmolLM2-360M-Instruct,HuggingFaceTB/SmolLM2-360M-Instruct}
    - method.backend.chat=false
    - method.decoding=constrained
    - data.eval_limit=${by_scale:2,'null','null'}
  statements:
    - {text: "On TabFact, Chain-of-Table is more accurate than end-to-end, few-shot and chain-of-thought prompting.", metric: test/accuracy,
       arm: chain_of_table, against: [end_to_end, few_shot, chain_of_thought], above: 0, unit: items, floor: 0.547}
