defaults:
  - _text
  - _self_

name: oracle_samples
_target_: paperrun.methods.emo.oracle_data.OracleData
about:
  summary: Texts sampled on the spot from any language model, which then judges the student (synthetic).
oracle_model: ${by_scale:tiny-random-llama,openai-community/gpt2,openai-community/gpt2-large}
text_tokens: ${by_scale:48,160,512}
train_texts: ${by_scale:8,128,250000}
val_texts: ${by_scale:4,32,5000}
test_texts: ${by_scale:40,96,5000}
prefix_words: ${by_scale:1,20,20}
continuation_words: ${by_scale:2,80,80}
