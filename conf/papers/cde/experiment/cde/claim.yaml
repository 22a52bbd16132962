# @package _global_
# CDE against its baselines on 10,000 rows of the U-shaped maze (about 20 minutes of one core).
# All arms share the rows, width, batch and steps. Each has the best of three values by val/recent_return at seeds 100 and
# 101: alpha of 0.001, 0.01 and 0.1; IQL's beta of 1, 3 and 10; and cloning's rate of 3e-4, 1e-3 and 3e-3.
# scale=paper takes 1% of D4RL's own file, drawn anew for each seed, and the mean of the last five evaluations.
study:
  seeds: [0, 1, 2, 3, 4]
  overrides:
    - data=${by_scale:maze_umaze,maze_umaze,maze2d_umaze}
    - data.subset_seed=${by_scale:0,0,${seed}}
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
    - {text: "With scarce data, CDE's return is above OptiDICE's.", metric: &return "${by_scale:test/return,test/return,val/recent_return}", arm: cde, against: optidice, above: 0, unit: seeds}
    - {text: It is above IQL's., metric: *return, arm: cde, against: iql, above: 0, unit: seeds}
    - {text: It is at least 140., metric: *return, arm: cde, above: 140, unit: seeds}
    - {text: It is 80 above behaviour cloning's., metric: *return, arm: cde, against: bc, above: 80, unit: seeds}
    - {text: It is above that of cloning the successful episodes., metric: *return, arm: cde, against: bc_successful, above: 0, unit: seeds}
