# @package _global_
# The arms of cosmos/claim, with its rates, on new teams (about 2.5 hours of one core).
defaults: [cosmos/claim, _self_]

study:
  overrides: [data=blocks_team]
  statements:
    - {text: "On new teams, Cosmos predicts the next frame better than AlignedNPS and the GNN.",
       metric: test/mse, arm: cosmos, against: [aligned_nps, gnn], below: 0, unit: seeds}
    - {text: Our parallel form is better than the printed one., ours: true, metric: test/mse, arm: parallel, against: cosmos, below: 0, unit: seeds}
