defaults:
  - _table_questions
  - _self_

name: generated_tables
_target_: paperrun.methods.chain_of_table.data.GeneratedTables
about:
  summary: Look-ups, counts and superlatives on generated tables (synthetic).
questions: ${by_scale:4,16,1000}  # how many to generate
rows: ${by_scale:4,8,30}  # of each generated table
batch_size: ${by_scale:2,4,128}
seed: 0  # of the generated data
