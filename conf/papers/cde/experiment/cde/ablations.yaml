# @package _global_
# CDE's switches, one at a time, on 10,000 rows of the U-shaped maze.
study:
  seeds: [0, 1, 2]
  overrides: [data=maze_umaze, data.max_rows=10000]
  arms:
    cde: {}
    no_constraint: {overrides: [method=cde, method.objective.zeta=1.0]}
    no_mask: {overrides: [method=cde, method.success_mask=false]}
    no_warmup: {overrides: [method=cde, method.warmup_steps=0]}
    larger_alpha: {overrides: [method=cde, method.objective.alpha=0.01]}
    tighter_cap: {overrides: [method=cde, method.objective.epsilon=0.003]}
    weighted_bc: {overrides: [method=cde, method.objective.extraction=weighted_bc]}
    separate_phases: {overrides: [method=cde, method.separate_phases=true, method.objective.behaviour_fits=proposal]}
  statements:
    - {text: The constraint on unseen actions raises the return., metric: test/return, arm: cde, against: no_constraint, above: 0, unit: seeds}
    - {text: So does the success mask., metric: test/return, arm: cde, against: no_mask, above: 0, unit: seeds}
    - {text: So does the warm-up., metric: test/return, arm: cde, against: no_warmup, above: 0, unit: seeds}
