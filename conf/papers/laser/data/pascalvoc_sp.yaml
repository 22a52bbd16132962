defaults:
  - _graphs
  - _self_

name: pascalvoc_sp
_target_: paperrun.data.graphs.lrgb.Superpixels
kind: long_range_graphs
about:
  summary: 11,355 images as graphs of superpixels, each in one of 21 classes.
  credit: Long Range Graph Benchmark (Dwivedi et al. 2022), from Pascal VOC 2011, under its terms of use.
source:
  folder: pascalvoc-sp
  parts:
    graphs:
      url: https://www.dropbox.com/s/8x722ai272wqwl4/pascalvocsp.zip?dl=1
      names: [pascalvocsp.zip, raw/*.pickle]
      rows: 11355
