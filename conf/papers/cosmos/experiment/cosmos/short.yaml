# @package _global_
# A short form of cosmos/claim, with new sets of objects alone, three seeds and a tenth of the steps (about 10 minutes of one core).
study:
  short_form_of: cosmos/claim
  seeds: 3
  arms:
    copy: {overrides: [method=cosmos_copy, "data.seed=${seed}"]}
    cosmos: {starts_from: copy, overrides: [method=cosmos, &printed method.transition.form=sequential, &steps "trainer.max_steps=${by_scale:2,1000,7500}"]}
    aligned_nps: {starts_from: copy, overrides: [method=aligned_nps, *printed, *steps]}
    gnn: {starts_from: copy, overrides: [method=cosmos_gnn, *steps]}
  statements:
    - {text: "On new sets of objects, Cosmos predicts the next frame better than AlignedNPS and the GNN.",
       metric: test/mse, arm: cosmos, against: [aligned_nps, gnn], below: 0, unit: seeds}
