# @package _global_
# New sets of three objects, from pixels, with the rules in the form that the paper prints (about 2.5 hours of one core).
# Each seed has its own episodes, and one autoencoder from which its models start.
# Of the rates 0.001, 0.003 and 0.01, each model has the best on validation, from a pilot of 3,000 steps on blocks at seed 100.
study:
  seeds: 5
  arms:
    copy: {overrides: [method=cosmos_copy, "data.seed=${seed}", "trainer.max_steps=${by_scale:4,2000,75000}"]}
    cosmos:
      starts_from: copy
      overrides:
        - method=cosmos
        - &printed method.transition.form=sequential
        - &steps trainer.max_steps=${by_scale:2,10000,75000}
        - &checks trainer.val_check_interval=${by_scale:2,250,1500}
        - &whole trainer.patience=null
    aligned_nps: {starts_from: copy, overrides: [method=aligned_nps, "method.lr=${by_scale:1e-3,1e-3,3e-4}", *printed, *steps, *checks, *whole]}
    gnn: {starts_from: copy, overrides: [method=cosmos_gnn, *steps, *checks, *whole]}
    parallel: {starts_from: copy, overrides: [method=cosmos, method.transition.form=parallel, *steps, *checks, *whole]}
  statements:
    - {text: "On new sets of objects, Cosmos predicts the next frame better than AlignedNPS and the GNN.",
       metric: test/mse, arm: cosmos, against: [aligned_nps, gnn], below: 0, unit: seeds}
    - {text: "On new sets of objects, choosing rules by symbols is better than choosing them by slots, as AlignedNPS does.",
       metric: test/mse, arm: cosmos, against: aligned_nps, below: 0, unit: seeds}
    - {text: "On new sets of objects, Cosmos beats copying the frame.", ours: true, metric: test/mse, arm: cosmos, against: copy, below: 0, unit: seeds}
    - {text: "On new sets of objects, our parallel form is better than the printed one.", ours: true,
       metric: test/mse, arm: parallel, against: cosmos, below: 0, unit: seeds}
