# @package _global_
# Held-out compositions of three objects, from pixels (about 45 minutes of one core).
# Each seed's models start from one autoencoder, and share the rate and steps. Rules are in the parallel form at quick.
study:
  seeds: [0, 1, 2]
  arms:
    copy: {overrides: [method=cosmos_copy]}
    cosmos: {starts_from: copy, overrides: [method=cosmos, &budget "trainer.max_steps=${by_scale:2,1000,75000}", &whole trainer.patience=null]}
    aligned_nps: {starts_from: copy, overrides: [method=aligned_nps, *budget, *whole]}
    gnn: {starts_from: copy, overrides: [method=cosmos_gnn, *budget, *whole]}
    sequential: {starts_from: copy, overrides: [method=cosmos, method.transition.form=sequential, *budget, *whole]}
    team_copy: {overrides: [method=cosmos_copy, data=blocks_team]}
    team_cosmos: {starts_from: team_copy, overrides: [method=cosmos, *budget, *whole]}
    team_aligned_nps: {starts_from: team_copy, overrides: [method=aligned_nps, *budget, *whole]}
    team_gnn: {starts_from: team_copy, overrides: [method=cosmos_gnn, *budget, *whole]}
  statements:
    - {text: "On new sets of objects, Cosmos predicts the next frame better than AlignedNPS and the GNN.", metric: test/mse, arm: cosmos, against: [aligned_nps, gnn], below: 0, unit: seeds}
    - {text: "On new teams, it does so too.", metric: test/mse, arm: team_cosmos, against: [team_aligned_nps, team_gnn], below: 0, unit: seeds}
    - {text: "On new sets of objects, it beats copying the frame.", metric: test/mse, arm: cosmos, against: copy, below: 0, unit: seeds}
    - {text: It puts every object in the right cell more often than copying., metric: test/right_cells, arm: cosmos, against: copy, above: 0, unit: seeds}
    - {text: So does the sequential form that the paper prints., metric: test/right_cells, arm: sequential, against: copy, above: 0, unit: seeds}
