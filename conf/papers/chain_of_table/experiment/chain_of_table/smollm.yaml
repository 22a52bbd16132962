# @package _global_
# The arms and statements of chain_of_table/claim, with SmolLM2-360M-Instruct (about 6 hours of one core for 900 questions).
# Prompts are continued as plain text. In a chat this model answers in sentences, which WikiTQ's evaluator counts as wrong.
defaults: [chain_of_table/claim, _self_]

study:
  overrides:
    - method.model=${by_scale:tiny-random-long-llama,HuggingFaceTB/SmolLM2-360M-Instruct,HuggingFaceTB/SmolLM2-360M-Instruct}
    - method.backend.chat=false
    - data.eval_limit=${by_scale:2,'null','null'}
