# @package _global_
# GAPN against every baseline, four-fold cross-validated on PDB-M's 80 test complexes (about half an hour of one core).
# It is also tested on generated complexes larger than those it trains on. Each seed draws its own folds and decoy dimers.
# GAPN's entropy weight was chosen by how well it fits its training complexes, at seeds 100 to 102. Nothing else is tuned.
study:
  seeds: 5
  same_items: true
  overrides:
    - data=pdb_m
    - data.seed=${seed}
    - data.split.seed=${seed}
    - trainer.max_steps=${by_scale:4,1500,5000}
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
    - {text: Its RMSD is below tree search's., metric: test/rmsd, arm: gapn, against: mcts, below: 0, unit: items}
    - {text: The adversarial reward lowers the RMSD., metric: test/rmsd, arm: gapn, against: no_adversary, below: 0, unit: items}
    - {text: GAPN's TM-score is above that of random docking., ours: true,
       metric: test/tm_score, arm: gapn, against: gapn_random, above: 0, unit: items}
    - {text: It is above that of docking the largest chains first., ours: true,
       metric: test/tm_score, arm: gapn, against: gapn_largest, above: 0, unit: items}
    - {text: "Trained on 3 to 6 generated chains, it beats random docking on 8 to 14.", ours: true,
       metric: test/tm_score, arm: generated, against: generated_random, above: 0, unit: seeds}
