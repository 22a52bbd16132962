# @package _global_
# GAPN against every baseline, four-fold cross-validated on PDB-M's 80 test complexes with decoy dimers, and on
# generated complexes larger than those it trains on (about 12 minutes of one core). Nothing is tuned.
study:
  seeds: [0, 1, 2]
  overrides: [data=pdb_m, "trainer.max_steps=${by_scale:4,150,5000}"]
  arms:
    gapn: {}
    no_adversary: {overrides: [method=gapn, method.adversarial_weight=0]}
    mcts: {}
    gapn_random: {}
    gapn_largest: {}
    gapn_greedy: {}
    gapn_oracle: {}
    generated: {overrides: [method=gapn, data=generated_complexes, "trainer.max_steps=${by_scale:4,400,5000}"]}
    generated_random: {overrides: [method=gapn_random, data=generated_complexes]}
  statements:
    - {text: GAPN's TM-score is above tree search's., metric: test/tm_score, arm: gapn, against: mcts, above: 0, unit: items}
    - {text: It is above that of random docking., metric: test/tm_score, arm: gapn, against: gapn_random, above: 0, unit: items}
    - {text: The adversarial reward raises it., metric: test/tm_score, arm: gapn, against: no_adversary, above: 0, unit: items}
    - {text: "Trained on 3 to 6 generated chains, it beats random docking on 8 to 14.", metric: test/tm_score, arm: generated, against: generated_random, above: 0, unit: items}
    - {text: Its TM-score there is above 0.9., metric: test/tm_score, arm: generated, above: 0.9, unit: items}
