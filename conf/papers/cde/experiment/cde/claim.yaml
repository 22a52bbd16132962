# @package _global_
# CDE against its baselines on 1% of a million rows of the U-shaped maze, drawn anew for each seed (about 20 minutes of one core).
# All arms share the rows, width, batch and steps. Each has the best of four values by val/recent_return at seeds 100 and
# 101: alpha from 1e-4 to 0.1; IQL's beta from 1 to 30; and cloning's rate from 1e-4 to 3e-3, or with successes alone from
# 3e-4 to 1e-2. Cloning did no better there without its tanh.
# scale=paper takes D4RL's own file, and the paper's settings.
study:
  seeds: 10
  overrides:
    - data=${by_scale:maze_umaze,maze_umaze_million,maze2d_umaze}
    - data.share=${by_scale:1.0,1.0,0.01}
    - data.max_rows=10000
    - data.subset_seed=${seed}
  arms:
    cde: {}
    optidice: {}
    iql: {overrides: ["method.beta=${by_scale:30.0,30.0,3.0}"]}
    bc: {overrides: [method.lr=0.0003]}
    bc_successful: {overrides: ["method.lr=${by_scale:0.003,0.003,0.0003}"]}
  headline: With scarce data, CDE's return is above those of OptiDICE, IQL and behaviour cloning.
  # As in the paper, a return is the mean of the last five evaluations, which choose nothing at these seeds.
  statements:
    - {text: It is above OptiDICE's., metric: val/recent_return, arm: cde, against: optidice, above: 0, unit: seeds}
    - {text: It is above IQL's., metric: val/recent_return, arm: cde, against: iql, above: 0, unit: seeds}
    - {text: It is above behaviour cloning's., metric: val/recent_return, arm: cde, against: bc, above: 0, unit: seeds}
    - {text: It is above that of cloning the successful episodes., ours: true,
       metric: val/recent_return, arm: cde, against: bc_successful, above: 0, unit: seeds}
