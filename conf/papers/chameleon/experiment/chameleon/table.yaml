# @package _global_
# The paper's Table 1: the share of members found at four false-positive rates. Each run trains over 60 ResNets, so it needs GPUs.
study:
  seeds: 2
  overrides: [scale=paper]
  tables:
    - source: Chaudhari et al. (2024), Table 1
      times: 100
      caveat: Our candidate neighbours on CIFAR are not AutoAugment's, and the boundary attack's constants are our own.
      cells:
        gtsrb_gap_0_1pct: {overrides: [method=gap, data=gtsrb], metric: test/tpr_at_0_1pct_fpr, published: 0.0}
        gtsrb_gap_1pct: {arm: gtsrb_gap_0_1pct, metric: test/tpr_at_1pct_fpr, published: 0.0}
        gtsrb_gap_5pct: {arm: gtsrb_gap_0_1pct, metric: test/tpr_at_5pct_fpr, published: 0.0}
        gtsrb_gap_10pct: {arm: gtsrb_gap_0_1pct, metric: test/tpr_at_10pct_fpr, published: 0.0}
        gtsrb_decision_boundary_0_1pct: {overrides: [method=decision_boundary, data=gtsrb], metric: test/tpr_at_0_1pct_fpr, published: 0.04}
        gtsrb_decision_boundary_1pct: {arm: gtsrb_decision_boundary_0_1pct, metric: test/tpr_at_1pct_fpr, published: 1.1}
        gtsrb_decision_boundary_5pct: {arm: gtsrb_decision_boundary_0_1pct, metric: test/tpr_at_5pct_fpr, published: 5.4}
        gtsrb_decision_boundary_10pct: {arm: gtsrb_decision_boundary_0_1pct, metric: test/tpr_at_10pct_fpr, published: 10.4}
        gtsrb_chameleon_0_1pct: {overrides: [method=chameleon, data=gtsrb], metric: test/tpr_at_0_1pct_fpr, published: 3.1}
        gtsrb_chameleon_1pct: {arm: gtsrb_chameleon_0_1pct, metric: test/tpr_at_1pct_fpr, published: 11.4}
        gtsrb_chameleon_5pct: {arm: gtsrb_chameleon_0_1pct, metric: test/tpr_at_5pct_fpr, published: 25.9}
        gtsrb_chameleon_10pct: {arm: gtsrb_chameleon_0_1pct, metric: test/tpr_at_10pct_fpr, published: 35.0}
        cifar10_gap_0_1pct: {overrides: [method=gap, data=cifar10], metric: test/tpr_at_0_1pct_fpr, published: 0.0}
        cifar10_gap_1pct: {arm: cifar10_gap_0_1pct, metric: test/tpr_at_1pct_fpr, published: 0.0}
        cifar10_gap_5pct: {arm: cifar10_gap_0_1pct, metric: test/tpr_at_5pct_fpr, published: 0.0}
        cifar10_gap_10pct: {arm: cifar10_gap_0_1pct, metric: test/tpr_at_10pct_fpr, published: 0.0}
        cifar10_decision_boundary_0_1pct: {overrides: [method=decision_boundary, data=cifar10], metric: test/tpr_at_0_1pct_fpr, published: 0.08}
        cifar10_decision_boundary_1pct: {arm: cifar10_decision_boundary_0_1pct, metric: test/tpr_at_1pct_fpr, published: 1.3}
        cifar10_decision_boundary_5pct: {arm: cifar10_decision_boundary_0_1pct, metric: test/tpr_at_5pct_fpr, published: 5.6}
        cifar10_decision_boundary_10pct: {arm: cifar10_decision_boundary_0_1pct, metric: test/tpr_at_10pct_fpr, published: 11.6}
        cifar10_chameleon_0_1pct: {overrides: [method=chameleon, data=cifar10], metric: test/tpr_at_0_1pct_fpr, published: 8.3}
        cifar10_chameleon_1pct: {arm: cifar10_chameleon_0_1pct, metric: test/tpr_at_1pct_fpr, published: 22.8}
        cifar10_chameleon_5pct: {arm: cifar10_chameleon_0_1pct, metric: test/tpr_at_5pct_fpr, published: 34.7}
        cifar10_chameleon_10pct: {arm: cifar10_chameleon_0_1pct, metric: test/tpr_at_10pct_fpr, published: 42.8}
        cifar100_gap_0_1pct: {overrides: [method=gap, data=cifar100], metric: test/tpr_at_0_1pct_fpr, published: 0.0}
        cifar100_gap_1pct: {arm: cifar100_gap_0_1pct, metric: test/tpr_at_1pct_fpr, published: 0.0}
        cifar100_gap_5pct: {arm: cifar100_gap_0_1pct, metric: test/tpr_at_5pct_fpr, published: 0.0}
        cifar100_gap_10pct: {arm: cifar100_gap_0_1pct, metric: test/tpr_at_10pct_fpr, published: 0.0}
        cifar100_decision_boundary_0_1pct: {overrides: [method=decision_boundary, data=cifar100], metric: test/tpr_at_0_1pct_fpr, published: 0.02}
        cifar100_decision_boundary_1pct: {arm: cifar100_decision_boundary_0_1pct, metric: test/tpr_at_1pct_fpr, published: 3.6}
        cifar100_decision_boundary_5pct: {arm: cifar100_decision_boundary_0_1pct, metric: test/tpr_at_5pct_fpr, published: 23.0}
        cifar100_decision_boundary_10pct: {arm: cifar100_decision_boundary_0_1pct, metric: test/tpr_at_10pct_fpr, published: 44.9}
        cifar100_chameleon_0_1pct: {overrides: [method=chameleon, data=cifar100], metric: test/tpr_at_0_1pct_fpr, published: 29.6}
        cifar100_chameleon_1pct: {arm: cifar100_chameleon_0_1pct, metric: test/tpr_at_1pct_fpr, published: 52.5}
        cifar100_chameleon_5pct: {arm: cifar100_chameleon_0_1pct, metric: test/tpr_at_5pct_fpr, published: 70.9}
        cifar100_chameleon_10pct: {arm: cifar100_chameleon_0_1pct, metric: test/tpr_at_10pct_fpr, published: 79.4}
