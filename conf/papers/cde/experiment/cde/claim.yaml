# @package _global_
# CDE against its baselines on 10,000 rows of the U-shaped maze (about 20 minutes of one core).
# All arms share the rows, width, batch and steps. Each has the best of three values by val/recent_return at seeds 100 and
# 101: alpha of 0.001, 0.01 and 0.1; IQL's beta of 1, 3 and 10; and cloning's rate of 3e-4, 1e-3 and 3e-3.
study:
  seeds: [0, 1, 2, 3, 4]
  overrides:
    - data=maze_umaze
    - data.max_rows=10000
    - trainer.max_steps=${by_scale:4,5000,100000}
    - trainer.val_check_interval=${by_scale:2,5000,1000}
  arms:
    cde: {}
    optidice: {}
    iql: {overrides: ["method.beta=${by_scale:10.0,10.0,3.0}"]}
    bc: {overrides: ["method.lr=${by_scale:0.003,0.003,0.0003}"]}
    bc_successful: {overrides: ["method.lr=${by_scale:0.003,0.003,0.0003}"]}
  statements:
    - {text: "With scarce data, CDE's return is above OptiDICE's.", metric: test/return, arm: cde, against: optidice, above: 0, unit: seeds}
    - {text: It is above IQL's., metric: test/return, arm: cde, against: iql, above: 0, unit: seeds}
    - {text: It is at least 140., metric: test/return, arm: cde, above: 140, unit: seeds}
    - {text: It is 80 above behaviour cloning's., metric: test/return, arm: cde, against: bc, above: 80, unit: seeds}
    - {text: It is above that of cloning the successful episodes., metric: test/return, arm: cde, against: bc_successful, above: 0, unit: seeds}
