defaults:
  - _files
  - _games
  - _self_

_target_: paperrun.methods.nfg_transformer.data.GameFiles
train_on: samples  # synthetic games, with every game read in the test; files splits those read instead
sampler: auto  # invariant or disc; auto is disc for payoff prediction
shape: ${by_scale:[3,3],[6,6],[16,16]}  # of the synthetic games
split: {val: 0.1, test: 0.1}  # the share that is held out, with train_on=files
stacked: null  # whether an array's first axis counts games, where its shape does not tell
values: auto  # of a table, for payoff prediction: win_rates, percent or returns
