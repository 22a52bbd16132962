defaults:
  - _native_complexes
  - _self_

name: pdb_m
_target_: paperrun.methods.gapn.files.PdbM
about:
  summary: The PDB-M list of 80 test complexes of 3 to 10 chains, cross-validated, and 3,184 more to train on at the paper's scale.
  credit: Chosen by Gao et al. (2024), MIT licence, from the Protein Data Bank (CC0).
features_path: null  # a table of pdb_id, chain and features, in place of the sequences
min_residues: 50  # shorter chains are left out
expand: false  # build each file's first biological assembly
with_training_list: ${by_scale:false,false,true}  # true also takes the official training complexes; false has the test list alone
folds: ${by_scale:4,4,null}
source:
  folder: pdb-m
  parts:
    train: {url: "https://raw.githubusercontent.com/zqgao22/PromptMSP/a35a24ebc2466c66bcbf443271d676bc460fae35/PDB-M/PDB-M-train.txt"}
    test: {url: "https://raw.githubusercontent.com/zqgao22/PromptMSP/a35a24ebc2466c66bcbf443271d676bc460fae35/PDB-M/PDB-M-test.txt"}
