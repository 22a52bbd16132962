# @package _global_
# The number of blocks K, the width D and the action layers A, for equilibria and deviation gains. No arm is tuned.
study:
  seeds: [0, 1, 2]
  overrides: [method=nfg_transformer, method.blocks=2, method.width=32, method.action_layers=1]
  arms:
    nash: {}
    blocks_4: {overrides: [method.blocks=4]}
    blocks_8: {overrides: [method.blocks=8]}
    width_64: {overrides: [method.width=64]}
    width_128: {overrides: [method.width=128]}
    action_layers_0: {overrides: [method.action_layers=0]}
    action_layers_2: {overrides: [method.action_layers=2]}
    gain: {overrides: [method.task=deviation_gain]}
    gain_blocks_8: {overrides: [method.task=deviation_gain, method.blocks=8]}
    gain_width_128: {overrides: [method.task=deviation_gain, method.width=128]}
  statements:
    - {text: "For equilibria, depth helps more than width.", metric: test/nash_gap, arm: blocks_8, against: width_128, below: 0, unit: seeds}
    - {text: Attention among actions lowers the NE gap., metric: test/nash_gap, arm: nash, against: action_layers_0, below: 0, unit: seeds}
    - {text: "For deviation gains, width helps more than depth.", metric: test/mse, arm: gain_width_128, against: gain_blocks_8, below: 0, unit: seeds}
