defaults:
  - _mathematics
  - _self_

name: generated_maths
about:
  summary: Generated word problems (synthetic), mixed with SymPy's code and Python's manual.
corpora:
  word_problems: {weight: 4, builtin: word_problems}
  code: {weight: 1, builtin: sympy}
  replay: {weight: 0.4, builtin: pydoc}
problems: generated
style: word
