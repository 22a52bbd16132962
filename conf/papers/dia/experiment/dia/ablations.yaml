# @package _global_
# On the IV domain: the four credits, and DIA with other numbers of instruments and batches and other confounding.
study:
  seeds: [0, 1, 2]
  overrides: [method=dia, data=iv, data.instruments=10, "data.trials=${by_scale:2,10,100}"]
  arms:
    taylor: {}
    authors: {overrides: [method.credit=authors]}
    loo: {overrides: [method.credit=loo]}
    naive: {overrides: [method.credit=naive]}
    instruments_5: {overrides: [data.instruments=5]}
    instruments_20: {overrides: [data.instruments=20]}
    confounding_low: {overrides: [data.confounding=0.1]}
    confounding_high: {overrides: [data.confounding=1.0]}
    batches_2: {overrides: [data.batches=2]}
    batches_9: {overrides: [data.batches=9]}
  statements:
    - {text: Influence gives a better allocation than the naive gradient., metric: test/variance_ratio, arm: taylor, against: naive, below: 0, unit: seeds}
    - {text: It does as well as exact leave-one-out., metric: test/variance_ratio, arm: taylor, against: loo, within: [-0.05, 0.05], unit: seeds}
    - {text: And as well as the authors' credit., metric: test/variance_ratio, arm: taylor, against: authors, within: [-0.05, 0.05], unit: seeds}
    - {text: The gain is larger with 10 instruments than with 5., metric: test/variance_ratio, arm: taylor, against: instruments_5, below: 0, unit: seeds}
    - {text: Five batches beat two., metric: test/variance_ratio, arm: taylor, against: batches_2, below: 0, unit: seeds}
