defaults:
  - _tokens
  - _self_

_target_: paperrun.data.text.labelled.LabelledTextData
kind: labelled_text
text_column: text  # has the text
pair_column: null  # the second sentence of a pair
label_column: label  # has the class
labels: null  # {label: the word for it in the template}; null uses the labels themselves
_roles_: {labels: [names]}
shots: ${by_scale:2,8,8}  # labelled examples in each prompt
selection: nearest  # or fixed: the first training examples
pool_limit: ${by_scale:50,6000,null}  # training examples to retrieve from
