defaults:
  - _text
  - _self_

name: oracle_samples
_target_: paperrun.methods.emo.oracle_data.OracleData
about:
  summary: Texts sampled on the spot from any language model, which then judges the student (synthetic).
oracle_model: ${by_scale:tiny-random-llama,openai-community/gpt2,openai-community/gpt2-large}  # writes the texts, and judges the samples
text_tokens: ${by_scale:48,160,512}  # the length of each text
train_texts: ${by_scale:8,128,250000}  # how many are generated for training
val_texts: ${by_scale:4,32,5000}  # how many are generated for validation
test_texts: ${by_scale:40,96,5000}  # how many are generated for the test
prefix_words: ${by_scale:1,20,20}
continuation_words: ${by_scale:2,80,80}
