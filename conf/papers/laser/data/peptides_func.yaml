defaults:
  - _graphs
  - _self_

name: peptides_func
_target_: paperrun.data.graphs.lrgb.Peptides
kind: long_range_graphs
about:
  summary: 15,535 peptides with ten functions to recognise.
  credit: Long Range Graph Benchmark (Dwivedi et al. 2022), from SATPdb. CC BY-NC 4.0.
  extras: {chem: rdkit}
task: multilabel  # multilabel or regression
targets: [antifungal, cell_cell_communication, anticancer, drug_delivery_vehicle, antimicrobial, antiviral,  # the names of what is predicted
          antihypertensive, antibacterial, antiparasitic, toxic]
source:
  folder: peptides-func
  parts:
    graphs:
      url: https://www.dropbox.com/s/ol2v01usvaxbsr8/peptide_multi_class_dataset.csv.gz?dl=1
      sha256: e314f7dfb1ac46ef83fe5f5aa4fe502ad4527da633b64e6b997cb0c452511de3
      rows: 15535
    splits:
      url: https://www.dropbox.com/s/j4zcnx2eipuo0xz/splits_random_stratified_peptide.pickle?dl=1
      names: [splits.json]
