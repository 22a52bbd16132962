defaults:
  - _tokens
  - _self_

_target_: paperrun.data.text.corpus.TextData
kind: text
text_column: text  # has the text
prefix_words: 20  # of a test text, that make its prompt
continuation_words: 80  # that follow the prompt, as the reference
max_sentences: null  # train on the first so many
prompt: null  # a text for stage=predict to continue, in place of a file
