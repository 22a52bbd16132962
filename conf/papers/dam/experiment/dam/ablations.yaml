# @package _global_
# The paper's ablations, which skip one block of a trained DAM, and changes to its context.
study:
  seeds: [0, 1, 2]
  overrides: [data=etth1]
  arms:
    dam: {}
    no_self_attention: {starts_from: dam, overrides: [stage=test, "method.skip=[self_attention]"]}
    no_merging: {starts_from: dam, overrides: [stage=test, "method.skip=[merging]"]}
    no_tv_feed_forward: {starts_from: dam, overrides: [stage=test, "method.skip=[tv_feed_forward]"]}
    no_cross_attention: {starts_from: dam, overrides: [stage=test, "method.skip=[cross_attention]"]}
    no_basis_feed_forward: {starts_from: dam, overrides: [stage=test, "method.skip=[basis_feed_forward]"]}
    no_cross_basis: {starts_from: dam, overrides: [stage=test, "method.skip=[cross_basis]"]}
    no_affine: {starts_from: dam, overrides: [stage=test, "method.skip=[affine]"]}
    latest_points: {starts_from: dam, overrides: [stage=test, method.history.sampling=latest]}
    half_missing: {starts_from: dam, overrides: [stage=test, method.history.drop=0.5]}
  statements:
    - {text: The feed-forward block across the basis matters most., metric: test/mse, arm: no_cross_basis, against: [no_self_attention, no_merging, no_tv_feed_forward, no_cross_attention, no_basis_feed_forward], above: 0, unit: seeds}
    - {text: The long-tailed draw beats the latest points., metric: test/mse, arm: dam, against: latest_points, below: 0, unit: seeds}
