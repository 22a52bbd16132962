defaults:
  - _text
  - _self_

name: writing_prompts
about:
  summary: The stories of WritingPrompts.
  credit: Fan, Lewis and Dauphin (2018), from Reddit.
text_column: story
prefix_words: 35
source:
  folder: writing_prompts
  hub: euclaise/writingprompts
  parts:
    train: {names: [train-*.parquet], rows: 272600}
    val: {names: [validation-*.parquet], hub_split: validation, rows: 15620}
    test: {names: [test-*.parquet], rows: 15138}
