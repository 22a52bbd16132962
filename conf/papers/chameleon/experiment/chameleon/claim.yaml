# @package _global_
# Chameleon against the gap and boundary attacks and every static count of poison, on MNIST (about 10 minutes).
# No attack is tuned, and Chameleon has the released code's settings. The arms of a seed share their split, records and target subsets.
# scale=paper has the paper's settings, on CIFAR-10.
study:
  seeds: [0, 1, 2, 3, 4, 5, 6, 7]
  overrides:
    - data=${by_scale:mnist,mnist,cifar10}
    - data.size=${by_scale:14,14,'null'}
    - data.split.test=${by_scale:0.2,0.2,0.1}
    - data.split.seed=${seed}
  arms:
    chameleon: {}
    gap: {}
    decision_boundary: {}
    white_box: {overrides: [method=decision_boundary, method.attack=white_box]}
    lira: {}
    static_0: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=0, method.compare_clean=false]}
    static_1: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=1, method.compare_clean=false]}
    static_2: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=2, method.compare_clean=false]}
    static_3: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=3, method.compare_clean=false]}
    static_4: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=4, method.compare_clean=false]}
    static_5: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=5, method.compare_clean=false]}
    static_6: {starts_from: chameleon, overrides: [stage=test, method=chameleon_static, method.copies=6, method.compare_clean=false]}
  statements:
    - {text: At 1% FPR Chameleon finds more members than the gap and decision-boundary attacks., metric: test/tpr_at_1pct_fpr, arm: chameleon, against: [gap, decision_boundary, white_box], above: 0, unit: seeds}
    - {text: It does at 5% FPR too., metric: test/tpr_at_5pct_fpr, arm: chameleon, against: [gap, decision_boundary, white_box], above: 0, unit: seeds}
    - {text: At 1% FPR it beats every static count from 0 to 6., metric: test/tpr_at_1pct_fpr, arm: chameleon, against: &static [static_0, static_1, static_2, static_3, static_4, static_5, static_6], above: 0, unit: seeds}
    - {text: The poison costs less than 2 points of accuracy., metric: test/accuracy_lost, arm: chameleon, below: 0.02, unit: seeds}
    - {text: At 5% FPR it beats every static count too., ours: true, metric: test/tpr_at_5pct_fpr, arm: chameleon, against: *static, above: 0, unit: seeds}
    - {text: With membership shuffled its AUC is near 0.5., ours: true, metric: test/shuffled_auc, arm: chameleon, within: [0.47, 0.53], unit: seeds}
