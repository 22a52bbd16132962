# @package _global_
# One run of the authors' instruction-tuning recipe on your own data.path.
defaults:
  - override /data: instructions_file
  - override /method: emo

method:
  model: ${by_scale:tiny-random-llama,HuggingFaceTB/SmolLM2-135M-Instruct,huggyllama/llama-7b}
  masked: true
  cost: adaptive
  lr: 2.0e-5
  warmup: 0.03
  schedule: cosine
data:
  batch_size: ${by_scale:4,2,128}
trainer:
  max_batch_per_device: ${by_scale:null,null,1}
