# @package _global_
# Chain-of-Table against one prompt, with flan-t5-base on every question of WikiTQ and TabFact (about 3 hours of one core for 900 questions).
# The model and constrained decoding were chosen on 40 of WikiTQ's training questions. No method is tuned.
# Below scale=paper nothing is sampled. Intervals are over questions. A floor is two standard errors above the commonest answer's accuracy.
study:
  seeds: 3
  overrides:
    - method.model=${by_scale:tiny-random-long-llama,google/flan-t5-base,meta-llama/Llama-2-13b-chat-hf}
    - data.eval_limit=${by_scale:2,'null','null'}
  arms:
    chain_wikitq: {deterministic: &constrained "${by_scale:true,true,false}", overrides: [method=chain_of_table, data=wikitq]}
    end_to_end_wikitq: {deterministic: true, overrides: [method=end_to_end, data=wikitq]}
    few_shot_wikitq: {deterministic: true, overrides: [method=few_shot, data=wikitq]}
    thought_wikitq: {deterministic: true, overrides: [method=chain_of_thought, data=wikitq]}
    chain_tabfact: {deterministic: *constrained, overrides: [method=chain_of_table, data=tabfact]}
    end_to_end_tabfact: {deterministic: true, overrides: [method=end_to_end, data=tabfact]}
    few_shot_tabfact: {deterministic: true, overrides: [method=few_shot, data=tabfact]}
    thought_tabfact: {deterministic: true, overrides: [method=chain_of_thought, data=tabfact]}
  statements:
    - {text: "On WikiTQ, Chain-of-Table is more accurate than end-to-end, few-shot and chain-of-thought prompting.", metric: test/accuracy,
       arm: chain_wikitq, against: [end_to_end_wikitq, few_shot_wikitq, thought_wikitq], above: 0, unit: items, floor: 0.066}
    - {text: So it is on TabFact., metric: test/accuracy,
       arm: chain_tabfact, against: [end_to_end_tabfact, few_shot_tabfact, thought_tabfact], above: 0, unit: items, floor: 0.547}
