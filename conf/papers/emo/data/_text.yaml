defaults:
  - _tokens
  - _self_

_target_: paperrun.data.text.corpus.TextData
kind: text
text_column: text
prefix_words: 20
continuation_words: 80
max_sentences: null  # train on the first so many
