# @package _global_
# What Chain-of-Table and its baselines share.
defaults:
  - _backend
  - _self_
  - override /data: generated_tables

method:
  _target_: paperrun.methods.chain_of_table.module.TableAnswering
  about:
    paper: >-
      Chain-of-Table: Evolving Tables in the Reasoning Chain for Table Understanding. Wang, Zhang, Li, Eisenschlos,
      Perot, Wang, Miculicich, Fujii, Shang, Lee and Pfister, ICLR 2024, arXiv:2401.04398.
    large_networks: true
    kinds: [table_questions]
    parallel: items
    better: {accuracy: max, bleu: max, rouge1: max, rouge2: max, rouge_l: max, valid_operations: max, calls: min}
    unsupported: {fsdp: nothing is trained. Use hardware=ddp or serve the model.}
    published:
      data: [wikitq, tabfact, fetaqa]
      ours:
        - The prompts and their examples are our own.
        - The model's size of 13B is unconfirmed, and the paper scores FeTaQA with other models.
  model: >-  # a Hub name, a folder, or the endpoint's name for it
    ${by_scale:tiny-random-long-llama, HuggingFaceTB/SmolLM2-135M-Instruct, meta-llama/Llama-2-13b-chat-hf}
  decoding: ${by_scale:auto,auto,free}  # free or constrained; auto is constrained for a local model
  demonstrations: ${by_scale:1,2,8}  # in a prompt, at most
  max_tokens: ${by_scale:4,64,200}  # the most that the model writes in one reply
  temperature: ${pick:${data.task},{verify:0.5},1.0}  # wherever several samples are drawn
  query_samples: 1  # more than 1 votes on the answer
