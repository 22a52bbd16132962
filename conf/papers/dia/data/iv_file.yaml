defaults:
  - _instrument_rows
  - _self_

name: iv_file
about:
  summary: The rows of your own experiment so far, each with an instrument, a treatment and an outcome.
path: ???
instrument_columns: [instrument]  # each combination of their values is a level
treatment_column: treatment  # says whether the subject took the treatment
outcome_column: outcome  # has the outcome
