defaults:
  - _native_complexes
  - _self_

name: complexes_folder
_target_: paperrun.methods.gapn.files.StructureFiles
about:
  summary: Your own PDB or mmCIF files of whole complexes.
path: ???
features_path: null  # a table of pdb_id, chain and features, in place of the sequences
min_residues: 50  # shorter chains are left out
expand: false  # build each file's first biological assembly
