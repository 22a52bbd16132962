defaults:
  - _table_questions
  - _self_

name: table_question
_target_: paperrun.methods.chain_of_table.data.OneQuestion
about:
  summary: One question about your own table.
path: ???  # the table
question: ???  # what to ask of the table
caption: ""  # the table's title, which the model is shown
_roles_: {question: [text], caption: [text]}
