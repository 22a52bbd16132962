# @package _global_
# A short form of cde/claim, with its settings but two arms, three seeds and less data to draw from (about 4 minutes of one core).
study:
  short_form_of: cde/claim
  seeds: 3
  overrides: [data=maze_umaze, data.max_rows=10000, "data.subset_seed=${seed}"]
  arms:
    cde: {}
    optidice: {}
  statements:
    - {text: "With scarce data, CDE's return is above OptiDICE's.", metric: val/recent_return, arm: cde, against: optidice, above: 0, unit: seeds}
