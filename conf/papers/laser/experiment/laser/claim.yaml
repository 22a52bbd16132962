# @package _global_
# LASER against no rewiring and FoSR on all of Peptides-func, at equal parameter counts (about 12 minutes of one core).
# No arm is tuned: all have the same learning rate and batches, and each rewiring the paper's settings.
study:
  seeds: [0, 1, 2, 3, 4]
  overrides:
    - data=peptides_func
    - trainer.max_steps=${by_scale:4,2000,'null'}
    - trainer.val_check_interval=${by_scale:2,400,'null'}
  arms:
    laser: {}
    laser_none: {}
    fosr: {}
  statements:
    - {text: LASER has a higher average precision than no rewiring and FoSR., metric: test/average_precision, arm: laser, against: [laser_none, fosr], above: 0, unit: seeds}
    - {text: LASER changes hop distances less than FoSR does., ours: true, metric: test/distance_change_ratio, arm: laser, against: fosr, below: 0, unit: seeds}
    - {text: FoSR adds fewer edges than LASER., ours: true, metric: test/added_per_node, arm: fosr, against: laser, below: 0, unit: seeds}
