# @package _global_
# Chameleon without its neighbourhood or its filter, and the other attacks on its poisoned targets, on the claim's data.
study:
  seeds: [0, 1, 2, 3, 4]
  overrides: [data=mnist, "data.size=${by_scale:14,14,'null'}", data.split.test=0.2, method.compare_clean=false]
  arms:
    chameleon: {}
    record_alone: {starts_from: chameleon, overrides: [stage=test, method.attack=point]}
    unfiltered: {starts_from: chameleon, overrides: [stage=test, method.attack=candidates]}
    paper_kl: {starts_from: chameleon, overrides: [stage=test, method.neighbourhood.direction=candidate_first]}
    lira_poisoned: {starts_from: chameleon, overrides: [stage=test, method.attack=lira]}
    boundary_static: {overrides: [method=decision_boundary, method.attack=white_box, method.poison=static]}
  statements:
    - {text: The neighbourhood raises the AUC above that of the record alone., metric: test/auc, arm: chameleon, against: record_alone, above: 0, unit: seeds}
    - {text: Filtering the candidates raises the TPR at 1% FPR., metric: test/tpr_at_1pct_fpr, arm: chameleon, against: unfiltered, above: 0, unit: seeds}
    - {text: Confidences give away more than labels., metric: test/tpr_at_1pct_fpr, arm: lira_poisoned, against: chameleon, above: 0, unit: seeds}
