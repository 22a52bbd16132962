# @package _global_
# A short form of chain_of_table/claim, with 20 questions of WikiTQ and one baseline (about 4 minutes of one core).
study:
  short_form_of: chain_of_table/claim
  seeds: 3
  overrides:
    - data=wikitq
    - method.model=${by_scale:tiny-random-long-llama,google/flan-t5-base,meta-llama/Llama-2-13b-chat-hf}
    - data.eval_limit=${by_scale:2,20,20}
  arms:
    chain_of_table: {deterministic: "${by_scale:true,true,false}"}
    end_to_end: {deterministic: true}
  statements:
    - {text: "On WikiTQ, Chain-of-Table is more accurate than end-to-end prompting.", metric: test/accuracy,
       arm: chain_of_table, against: end_to_end, above: 0, unit: items, floor: 0.066}
