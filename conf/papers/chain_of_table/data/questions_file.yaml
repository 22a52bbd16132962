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
table_column: null  # has each question's table, or its file; null takes table
answer_column: null  # has the answer; null takes answer
caption_column: null  # has the table's caption; null takes caption
id_column: null  # has each question's name; null takes id
