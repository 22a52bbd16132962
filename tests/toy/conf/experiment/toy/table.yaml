# @package _global_
# Made-up published figures, out of reach on either side. A rate of 1e30 diverges.
study:
  seeds: 3
  overrides: [scale=paper]
  tables:
    - source: Nobody, Table 1
      metric: test/error
      times: 100
      overrides: [method=toy, "data.seed=${seed}"]
      cells:
        tuned: {grid: {method.lr: [1.0e-6, 0.1, 1.0e+30]}, published: 900}
        tuned_again: {arm: tuned, published: -900}
        guess: {overrides: [method=toy_guess], published: 400, spread: 300, seeds: 2}
  statements:
    - {text: Tuning pays., metric: test/error, arm: tuned, below: 4, unit: seeds}
