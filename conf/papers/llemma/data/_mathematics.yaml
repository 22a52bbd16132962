defaults:
  - _files
  - _self_

_target_: paperrun.methods.llemma.data.Mathematics
kind: mathematics
corpora: {}  # name: {weight, path, val_path, columns}
_roles_: {corpora.*.hub: [address]}
length: ${by_scale:32,256,4096}  # of a packed sequence, unless the model's context is shorter
builtin_documents: ${by_scale:40,4000,100000}  # in a built-in corpus; a twentieth as many files of SymPy
val_sequences: ${by_scale:2,4,256}  # of each corpus
problems: null  # the named set that data.path would replace
style: competition  # answers are expressions, as in MATH; or word, for numbers, as in GSM8K
fewshot_path: null  # solved problems to open the prompt with
theorems: null  # a named set of theorems to prove
theorems_path: null  # a file of your own theorems
problem_column: null  # in your own files; null takes problem, and so on
solution_column: null  # has the worked solution; null takes solution
answer_column: null  # has the final answer; null takes answer
id_column: null  # has each item's name; null takes id
statement_column: null  # has a theorem's statement; null takes statement
theorem_split: test  # or valid or train, where the rows say which they are in
batch_size: ${by_scale:4,2,1024}  # items in a training step, over all processes
eval_batch_size: ${by_scale:2,16,32}  # items in a batch of validation, test or prediction
eval_limit: ${by_scale:4,50,null}  # at most this many items of each evaluation set, evenly spaced; null takes all
