# @package _global_
# The paper's errors, in thousandths, and its Eq.MRR, for three and five objects. They need a GPU.
# In each setting, a seed's three models start from one autoencoder.
study:
  seeds: 3
  overrides: [scale=paper]
  arms:
    entity_3_copy: {overrides: [method=cosmos_copy, data=blocks, data.objects=3]}
    entity_5_copy: {overrides: [method=cosmos_copy, data=blocks, data.objects=5]}
    sticky_3_copy: {overrides: [method=cosmos_copy, data=blocks_sticky, data.objects=3]}
    sticky_5_copy: {overrides: [method=cosmos_copy, data=blocks_sticky, data.objects=5]}
    team_3_copy: {overrides: [method=cosmos_copy, data=blocks_team, data.objects=3]}
    team_5_copy: {overrides: [method=cosmos_copy, data=blocks_team, data.objects=5]}
  tables:
    - source: Sehgal et al., the text of October 2023
      metric: test/mse
      times: 1000
      runs: 3
      caveat: The environment's details, the pixels' range, the networks' sizes and Eq.MRR's 500 candidates are our own.
      overrides: [trainer.max_steps=75000, trainer.patience=null]
      cells:
        entity_3_cosmos: {starts_from: entity_3_copy, overrides: [method=cosmos], published: 0.766}
        entity_3_cosmos_reconstruction: {arm: entity_3_cosmos, metric: test/reconstruction_mse, published: 0.0634}
        entity_3_cosmos_eq_mrr: {arm: entity_3_cosmos, metric: test/eq_mrr, times: 1, published: 0.299}
        entity_3_aligned_nps: {starts_from: entity_3_copy, overrides: [method=aligned_nps], published: 3.51}
        entity_3_aligned_nps_reconstruction: {arm: entity_3_aligned_nps, metric: test/reconstruction_mse, published: 2.69}
        entity_3_aligned_nps_eq_mrr: {arm: entity_3_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.297}
        entity_3_gnn: {starts_from: entity_3_copy, overrides: [method=cosmos_gnn], published: 9.89}
        entity_3_gnn_reconstruction: {arm: entity_3_gnn, metric: test/reconstruction_mse, published: 10.3}
        entity_3_gnn_eq_mrr: {arm: entity_3_gnn, metric: test/eq_mrr, times: 1, published: 0.550, decimals: 3}
        entity_5_cosmos: {starts_from: entity_5_copy, overrides: [method=cosmos], published: 0.408}
        entity_5_cosmos_reconstruction: {arm: entity_5_cosmos, metric: test/reconstruction_mse, published: 0.00292}
        entity_5_cosmos_eq_mrr: {arm: entity_5_cosmos, metric: test/eq_mrr, times: 1, published: 0.303}
        entity_5_aligned_nps: {starts_from: entity_5_copy, overrides: [method=aligned_nps], published: 2.45}
        entity_5_aligned_nps_reconstruction: {arm: entity_5_aligned_nps, metric: test/reconstruction_mse, published: 1.22}
        entity_5_aligned_nps_eq_mrr: {arm: entity_5_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.319}
        entity_5_gnn: {starts_from: entity_5_copy, overrides: [method=cosmos_gnn], published: 12.0}
        entity_5_gnn_reconstruction: {arm: entity_5_gnn, metric: test/reconstruction_mse, published: 12.8}
        entity_5_gnn_eq_mrr: {arm: entity_5_gnn, metric: test/eq_mrr, times: 1, published: 0.525}
        sticky_3_cosmos: {starts_from: sticky_3_copy, overrides: [method=cosmos], published: 4.23}
        sticky_3_cosmos_reconstruction: {arm: sticky_3_cosmos, metric: test/reconstruction_mse, published: 0.490, decimals: 3}
        sticky_3_cosmos_eq_mrr: {arm: sticky_3_cosmos, metric: test/eq_mrr, times: 1, published: 0.120, decimals: 3}
        sticky_3_aligned_nps: {starts_from: sticky_3_copy, overrides: [method=aligned_nps], published: 11.4}
        sticky_3_aligned_nps_reconstruction: {arm: sticky_3_aligned_nps, metric: test/reconstruction_mse, published: 7.72}
        sticky_3_aligned_nps_eq_mrr: {arm: sticky_3_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.0801}
        sticky_3_gnn: {starts_from: sticky_3_copy, overrides: [method=cosmos_gnn], published: 7.94}
        sticky_3_gnn_reconstruction: {arm: sticky_3_gnn, metric: test/reconstruction_mse, published: 5.11}
        sticky_3_gnn_eq_mrr: {arm: sticky_3_gnn, metric: test/eq_mrr, times: 1, published: 0.0006}
        sticky_5_cosmos: {starts_from: sticky_5_copy, overrides: [method=cosmos], published: 4.15}
        sticky_5_cosmos_reconstruction: {arm: sticky_5_cosmos, metric: test/reconstruction_mse, published: 1.68}
        sticky_5_cosmos_eq_mrr: {arm: sticky_5_cosmos, metric: test/eq_mrr, times: 1, published: 0.367}
        sticky_5_aligned_nps: {starts_from: sticky_5_copy, overrides: [method=aligned_nps], published: 6.07}
        sticky_5_aligned_nps_reconstruction: {arm: sticky_5_aligned_nps, metric: test/reconstruction_mse, published: 2.47}
        sticky_5_aligned_nps_eq_mrr: {arm: sticky_5_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.362}
        sticky_5_gnn: {starts_from: sticky_5_copy, overrides: [method=cosmos_gnn], published: 6.21}
        sticky_5_gnn_reconstruction: {arm: sticky_5_gnn, metric: test/reconstruction_mse, published: 2.73}
        sticky_5_gnn_eq_mrr: {arm: sticky_5_gnn, metric: test/eq_mrr, times: 1, published: 0.0005}
        team_3_cosmos: {starts_from: team_3_copy, overrides: [method=cosmos], published: 4.60, decimals: 2}
        team_3_cosmos_reconstruction: {arm: team_3_cosmos, metric: test/reconstruction_mse, published: 0.433}
        team_3_cosmos_eq_mrr: {arm: team_3_cosmos, metric: test/eq_mrr, times: 1, published: 0.104}
        team_3_aligned_nps: {starts_from: team_3_copy, overrides: [method=aligned_nps], published: 12.4}
        team_3_aligned_nps_reconstruction: {arm: team_3_aligned_nps, metric: test/reconstruction_mse, published: 8.36}
        team_3_aligned_nps_eq_mrr: {arm: team_3_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.175}
        team_3_gnn: {starts_from: team_3_copy, overrides: [method=cosmos_gnn], published: 8.92}
        team_3_gnn_reconstruction: {arm: team_3_gnn, metric: test/reconstruction_mse, published: 3.82}
        team_3_gnn_eq_mrr: {arm: team_3_gnn, metric: test/eq_mrr, times: 1, published: 0.0007}
        team_5_cosmos: {starts_from: team_5_copy, overrides: [method=cosmos], published: 5.53}
        team_5_cosmos_reconstruction: {arm: team_5_cosmos, metric: test/reconstruction_mse, published: 1.86}
        team_5_cosmos_eq_mrr: {arm: team_5_cosmos, metric: test/eq_mrr, times: 1, published: 0.286}
        team_5_aligned_nps: {starts_from: team_5_copy, overrides: [method=aligned_nps], published: 9.64}
        team_5_aligned_nps_reconstruction: {arm: team_5_aligned_nps, metric: test/reconstruction_mse, published: 3.12}
        team_5_aligned_nps_eq_mrr: {arm: team_5_aligned_nps, metric: test/eq_mrr, times: 1, published: 0.293}
        team_5_gnn: {starts_from: team_5_copy, overrides: [method=cosmos_gnn], published: 7.01}
        team_5_gnn_reconstruction: {arm: team_5_gnn, metric: test/reconstruction_mse, published: 1.62}
        team_5_gnn_eq_mrr: {arm: team_5_gnn, metric: test/eq_mrr, times: 1, published: 0.0005}
