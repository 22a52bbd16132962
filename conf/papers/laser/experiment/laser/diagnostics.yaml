# @package _global_
# Resistance, locality and sparsity of every rewiring on 100 peptides (about 2 minutes).
study:
  seeds: [0, 1, 2]
  overrides: [data=peptides_func, stage=test, data.limit.train=1, data.limit.val=1, data.limit.test=100]
  arms:
    laser: {}
    laser_sparse: {overrides: [method=laser, method.rho=0.1]}
    laser_random: {}
    laser_dense: {}
    fosr: {}
    sdrf: {}
  statements:
    - {text: LASER changes hop distances less than FoSR and a random choice do., metric: test/distance_change_ratio, arm: laser, against: [fosr, laser_random], below: 0, unit: seeds}
    - {text: A random choice cuts the resistance further than LASER does., metric: test/resistance_ratio, arm: laser_random, against: laser, below: 0, unit: seeds}
