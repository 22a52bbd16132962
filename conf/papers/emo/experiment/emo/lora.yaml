# @package _global_
# One run of the paper's continual fine-tuning recipe: LoRA on WikiText, with the head frozen.
defaults:
  - override /data: wikitext
  - override /method: emo

method:
  about:
    extras: {lora: peft}
  model: ${by_scale:tiny-random-llama,distilbert/distilgpt2,huggyllama/llama-7b}
  # A few dozen steps at the paper's rate would leave the adapters at zero.
  lr: ${by_scale:2.0e-4,2.0e-4,2.0e-5}
  warmup: 0.03
  lora:
    rank: 32
data:
  batch_size: ${by_scale:4,2,16}
trainer:
  max_epochs: 1
  max_batch_per_device: ${by_scale:null,null,4}
