defaults:
  - _files
  - _self_

_target_: paperrun.methods.dia.files.RowsFile
kind: instruments
batch_size: 1  # trials that are worked on at once; your rows are one trial
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
covariate_columns: []  # numbers or yes/no
category_columns: []  # covariates that are labels
treated: null  # the treatment's value that counts as 1, if it is a label
levels: []  # instrument levels that can be offered, besides those in the rows
remaining: null  # rows still to collect; null takes the number of subjects, or as many as there are rows
policies_path: null  # the last run's directory, or a table of past policies
subjects_path: null  # the next batch's subjects, to be assigned an instrument each
id_column: id  # of the subjects
_roles_: {treated: [name], levels: [names]}
