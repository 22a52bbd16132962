# @package _global_
# The paper's ablations on Peptides-func: the choice within an orbit, density, snapshots, and FoSR's edges.
study:
  seeds: [0, 1, 2]
  overrides: [data=peptides_func]
  arms:
    laser: {}
    laser_random: {}
    laser_dense: {}
    rho_10: {overrides: [method=laser, method.rho=0.1]}
    rho_25: {overrides: [method=laser, method.rho=0.25]}
    snapshots_2: {overrides: [method=laser, method.snapshots=2]}
    snapshots_4: {overrides: [method=laser, method.snapshots=4]}
    snapshots_5: {overrides: [method=laser, method.snapshots=5]}
    fosr_10: {overrides: [method=fosr, method.edges=10]}
    fosr_20: {overrides: [method=fosr, method.edges=20]}
    fosr_50: {overrides: [method=fosr, method.edges=50]}
    fosr_100: {overrides: [method=fosr, method.edges=100]}
  statements:
    - {text: Choosing by walk counts beats a uniform choice., metric: test/average_precision, arm: laser, against: laser_random, above: 0, unit: seeds}
    - {text: LASER beats FoSR with any number of edges., metric: test/average_precision, arm: laser, against: [fosr_10, fosr_20, fosr_50, fosr_100], above: 0, unit: seeds}
