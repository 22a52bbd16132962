defaults:
  - _table_questions
  - _self_

name: questions_file
_target_: paperrun.methods.chain_of_table.data.QuestionsFile
about:
  summary: Your own questions about tables, with or without their answers.
path: ???
table_path: null  # the one table that they are about, or the folder of their tables
question_column: null  # null takes question, and so on
table_column: null
answer_column: null
caption_column: null
id_column: null
