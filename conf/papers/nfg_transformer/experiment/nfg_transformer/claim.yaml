# @package _global_
# NfgTransformer against MLPs on 6 x 6 games, on other games, and against Elo on DISC tables (about 15 minutes of one core).
# Each rate is the best of 1e-3, 3e-3 and 1e-2 on validation games at seed 100, and each ridge the best of 0.01, 0.1, 1
# and 10 on other tables. The long MLPs take 20 times the steps, which on one core is longer than the transformer takes.
study:
  seeds: 3
  overrides: ["data.seed=${seed}"]
  arms:
    nash:
      overrides: [method=nfg_transformer, "method.lr=${by_scale:1e-3,1e-3,1e-4}", "trainer.max_steps=${by_scale:4,800,20000}"]
    mlp:
      overrides: [method=nfg_transformer_mlp, "trainer.max_steps=${by_scale:4,800,20000}"]
    sorted_mlp:
      overrides: [method=equivariant_mlp, "trainer.max_steps=${by_scale:4,800,20000}"]
    long_mlp:
      overrides: [method=nfg_transformer_mlp, "method.lr=${by_scale:1e-3,1e-3,1e-4}", "trainer.max_steps=${by_scale:8,16000,400000}", trainer.val_check_interval=4000]
    long_sorted_mlp:
      overrides: [method=equivariant_mlp, "method.lr=${by_scale:3e-3,3e-3,1e-4}", "trainer.max_steps=${by_scale:8,16000,400000}", trainer.val_check_interval=4000]
    uniform: {overrides: [method=nfg_transformer_uniform]}
    nash_12: {starts_from: nash, overrides: [stage=test, "data.shape=[12,12]"]}
    uniform_12: {overrides: [method=nfg_transformer_uniform, "data.shape=[12,12]"]}
    nash_gambit: {starts_from: nash, overrides: [stage=test, data=gambit_games]}
    uniform_gambit: {deterministic: true, overrides: [method=nfg_transformer_uniform, data=gambit_games, data.seed=0]}
    nash_meta: {starts_from: nash, overrides: [stage=test, data=meta_games]}
    uniform_meta: {deterministic: true, overrides: [method=nfg_transformer_uniform, data=meta_games, data.seed=0]}
    gain:
      overrides: [method=nfg_transformer, method.task=deviation_gain, "method.lr=${by_scale:1e-2,1e-2,1e-4}", "trainer.max_steps=${by_scale:4,800,20000}"]
    gain_mlp:
      overrides: [method=nfg_transformer_mlp, method.task=deviation_gain, "method.lr=${by_scale:1e-2,1e-2,1e-4}", "trainer.max_steps=${by_scale:4,800,20000}"]
    gain_sorted_mlp:
      overrides: [method=equivariant_mlp, method.task=deviation_gain, "trainer.max_steps=${by_scale:4,800,20000}"]
    payoff:
      overrides: [method=nfg_transformer, data=disc_games, "method.blocks=${by_scale:2,2,8}", "method.lr=${by_scale:1e-2,1e-2,1e-4}", "trainer.max_steps=${by_scale:4,1500,20000}"]
    elo: {}
    melo: {}
  headline: NfgTransformer beats its baselines at equilibria, deviation gains and hidden win rates.
  statements:
    - {text: "After as many games, NfgTransformer's NE gap is below both MLPs'.", metric: test/nash_gap, arm: nash, against: [mlp, sorted_mlp], below: 0, unit: seeds}
    - {text: It predicts deviation gains better than both MLPs., metric: test/mse, arm: gain, against: [gain_mlp, gain_sorted_mlp], below: 0, unit: seeds}
    - {text: It predicts hidden win rates better than Elo., metric: test/mse, arm: payoff, against: elo, below: 0, unit: seeds}
    - {text: It predicts them better than multidimensional Elo., metric: test/mse, arm: payoff, against: melo, below: 0, unit: seeds}
    - {text: Its NE gap stays below the MLPs' when they train for longer than it does., ours: true, metric: test/nash_gap, arm: nash, against: [long_mlp, long_sorted_mlp], below: 0, unit: seeds}
    - {text: The same weights beat the uniform profile on 12 x 12 games., ours: true, metric: test/nash_gap, arm: nash_12, against: uniform_12, below: 0, unit: seeds}
    - {text: They beat it on Gambit's games of 2 to 4 players., ours: true, metric: test/nash_gap, arm: nash_gambit, against: uniform_gambit, below: 0, unit: seeds}
    - {text: They beat it on the soccer teams' and the bots' tables., ours: true, metric: test/nash_gap, arm: nash_meta, against: uniform_meta, below: 0, unit: seeds}
