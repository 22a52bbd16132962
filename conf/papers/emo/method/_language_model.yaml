# @package _global_
# What EMO and its baselines share. The paper scale is its recipe for language modelling.
defaults:
  - override /data: pydoc

method:
  _target_: paperrun.methods.emo.module.LanguageModelTuning
  about:
    paper: >-
      EMO: Earth Mover Distance Optimization for Auto-Regressive Language Modeling.
      Ren, Wu and Zhu, ICLR 2024, arXiv:2310.04691.
    large_networks: true
    kinds: [text, instructions, labelled_text]
    parallel: gradients
    better:
      perplexity: min
      transport_cost: min
      oracle_perplexity: min
      mauve: max
      mauve_star: max
      mauve_equal_length: max
      rouge1: max
      rouge2: max
      rouge_l: max
      accuracy: max
      accuracy_untuned: max
    published:
      data: [wikitext, wikitext103, webtext, ptb, writing_prompts, ag_news, gpt2_output]
      ours:
        - Prompts come from the whole test split, where the authors take its first rows, and MAUVE's k-means is scikit-learn's.
  model: ${by_scale:tiny-random-gpt2,distilbert/distilgpt2,openai-community/gpt2}  # a Hub name or a folder
  dtype: null  # of the model's weights: float32 (null), or for adapters and tests, bfloat16 or float16
  lr: 5.0e-5  # the learning rate
  weight_decay: 0.0  # the optimiser's pull of the weights towards zero
  warmup: 0.0  # share of the steps
  schedule: linear  # linear, cosine or constant
  dropout: true  # false switches the model's dropout off
  activation_checkpointing: false  # run each block again in the backward pass, which saves memory
  lora:
    rank: 0  # 0 trains every weight
    alpha: 16  # an adapter's output is scaled by alpha / rank
    dropout: 0.05  # on the adapters' inputs
    targets: null  # layer names; null takes peft's choice
  cost: fixed  # fixed, external, adaptive or identity; baselines use it only for the metric
  cost_model: null  # whose head gives an external cost
  match_entropy: null  # test at the temperature that gives this validation entropy
  generation:
    samplings: ${by_scale:2,2,5}  # continuations of each test prompt
    max_new_tokens: ${by_scale:8,null,null}  # null follows the data set
    reference_length: ${by_scale:tokens,tokens,words}  # tokens: as long as the samples; words: the authors' longer ones
    temperature: 1.0  # of sampling
    top_k: null  # sample among this many likeliest tokens
    top_p: null  # sample among the likeliest tokens that make up this probability
    typical_p: null  # typical sampling, with this probability
  featurizer_model: ${by_scale:tiny-random-gpt2,distilbert/distilgpt2,openai-community/gpt2-large}  # embeds texts, for MAUVE
  oracle_model: ${oc.select:data.oracle_model,null}  # for oracle perplexity
  retriever_model: >-  # embeds texts, to find few-shot examples
    ${by_scale:tiny-random-gpt2, sentence-transformers/all-MiniLM-L6-v2, sentence-transformers/all-mpnet-base-v2}
  compare_untuned: true  # also score the pretrained model, on few-shot tasks and on your own text

monitor: val/perplexity

trainer:
  max_steps: ${by_scale:4,60,null}
  max_epochs: 3
  val_check_interval: ${by_scale:2,30,null}
  validate_first: true
