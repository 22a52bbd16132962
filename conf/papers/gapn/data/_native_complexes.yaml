defaults:
  - _complexes
  - _self_

dimers: decoy  # for pairs that do not touch: decoy, shift or files; all_files takes every pair from files
dimers_path: null  # a folder with a folder of predicted dimers for each complex
noise: 0.0  # angstroms of rigid error on the true dimers
folds: null  # cross-validate: train a policy for each fold, and test every complex
all_test: false  # test on every complex, and train on none
train_chains: [2, 30]  # train only on complexes of these sizes
split:
  val: 0.15  # the share that is held out for validation
  test: 0.15  # the share that is held out for the test
  seed: 0  # of the split, which the run's own seed leaves as it is
