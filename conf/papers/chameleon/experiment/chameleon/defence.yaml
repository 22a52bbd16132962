# @package _global_
# Chameleon against DP-SGD at two budgets, with shadow models that are private too. Needs the privacy extra.
study:
  seeds: [0, 1, 2]
  overrides: [method=chameleon, "data=${by_scale:digits,digits,cifar10}", method.network.norm=group, method.compare_clean=false]
  arms:
    undefended: {}
    epsilon_100: {overrides: [method.privacy.epsilon=100]}
    epsilon_4: {overrides: [method.privacy.epsilon=4]}
  statements:
    - {text: DP-SGD at epsilon 4 lowers the attack's AUC., metric: test/auc, arm: undefended, against: epsilon_4, above: 0, unit: seeds}
    - {text: It lowers the TPR at 1% FPR., metric: test/tpr_at_1pct_fpr, arm: undefended, against: epsilon_4, above: 0, unit: seeds}
    - {text: It costs accuracy., metric: test/accuracy, arm: undefended, against: epsilon_4, above: 0, unit: seeds}
