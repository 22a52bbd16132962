defaults:
  - _graphs
  - _self_

name: peptides_struct
_target_: paperrun.data.graphs.lrgb.Peptides
kind: long_range_graphs
about:
  summary: 15,535 peptides with eleven standardised measures of their shape.
  credit: Long Range Graph Benchmark (Dwivedi et al. 2022), from SATPdb. CC BY-NC 4.0.
  extras: {chem: rdkit}
task: regression  # multilabel or regression
targets: [Inertia_mass_a, Inertia_mass_b, Inertia_mass_c, Inertia_valence_a, Inertia_valence_b, Inertia_valence_c,  # the names of what is predicted
          length_a, length_b, length_c, Spherocity, Plane_best_fit]
source:
  folder: peptides-struct
  parts:
    graphs:
      url: https://www.dropbox.com/s/0d4aalmq4b4e2nh/peptide_structure_normalized_dataset.csv.gz?dl=1
      rows: 15535
    splits:
      url: https://www.dropbox.com/s/9dfifzft1hqgow6/splits_random_stratified_peptide_structure.pickle?dl=1
      names: [splits.json]
