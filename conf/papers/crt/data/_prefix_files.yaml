defaults:
  - _prefixes
  - _self_

_target_: paperrun.methods.crt.data.PrefixFiles
text_column: text  # has the text
words: null  # keep only the first so many
make_lists: false  # the texts are single instructions, to be put into lists of three
unless_column: null  # leave out rows that have a value here
