defaults:
  - _graphs
  - _self_

name: coco_sp
_target_: paperrun.data.graphs.lrgb.Superpixels
kind: long_range_graphs
about:
  summary: 123,286 images as graphs of superpixels, each in one of 81 classes.
  credit: Long Range Graph Benchmark (Dwivedi et al. 2022), from MS COCO. CC BY 4.0.
source:
  folder: coco-sp
  parts:
    graphs:
      url: https://www.dropbox.com/s/r6ihg1f4pmyjjy0/cocosp.zip?dl=1
      names: [cocosp.zip, raw/*.pickle]
      rows: 123286
