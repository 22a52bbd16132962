# @package _global_
# A short form of gapn/claim, with two arms, three seeds and a tenth of the steps (about 3 minutes of one core).
study:
  short_form_of: gapn/claim
  seeds: 3
  same_items: true
  overrides: [data=pdb_m, "data.seed=${seed}", "data.split.seed=${seed}", "trainer.max_steps=${by_scale:4,150,5000}"]
  arms:
    gapn: {}
    mcts: {}
  statements:
    - {text: GAPN's TM-score is above tree search's., metric: test/tm_score, arm: gapn, against: mcts, above: 0, unit: items}
