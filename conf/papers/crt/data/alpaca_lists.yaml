defaults:
  - _prefix_files
  - _self_

name: alpaca_lists
about:
  summary: Lists of three of Alpaca's instructions that take no input.
  credit: Taori et al. (2023), CC BY-NC 4.0, so not for commercial use.
task: instruction
text_column: instruction
make_lists: true
unless_column: input
source:
  folder: crt_prompts
  cached_as: alpaca
  hub: tatsu-lab/alpaca
  parts:
    train: {names: [alpaca.jsonl], rows: 1024}
