defaults:
  - _labelled_text
  - _self_

name: customer_reviews
about:
  summary: CR, the sentiment of product reviews.
  credit: Hu and Liu (2004).
label_column: label_text
template: '"{text}" It is {label}.'  # how an example is written, from {text} and {label}
source:
  folder: customer_reviews
  hub: SetFit/CR
  parts:
    train: {}
    test: {}
