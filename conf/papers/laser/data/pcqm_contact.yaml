defaults:
  - _graphs
  - _self_

name: pcqm_contact
_target_: paperrun.data.graphs.lrgb.PcqmContact
kind: long_range_graphs
about:
  summary: 529,434 molecules, with the pairs of distant atoms that touch in space.
  credit: Long Range Graph Benchmark (Dwivedi et al. 2022), from PCQM4Mv2. CC BY 4.0.
  extras: {chem: rdkit}
source:
  folder: pcqm-contact
  parts:
    graphs:
      url: https://www.dropbox.com/s/qdag867u6h6i60y/pcqmcontact.zip?dl=1
      names: [pcqmcontact.zip, raw/*.pt]
      rows: 529434
