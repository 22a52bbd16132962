defaults:
  - _files
  - _self_

kind: table_questions
task: answer  # a short answer; verify: yes or no for a statement; sentence: a full sentence
batch_size: ${by_scale:2,20,128}  # questions that advance side by side
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
max_cells: null  # leave out questions on larger tables
