defaults:
  - _text
  - _self_

name: wikitext
about:
  summary: WikiText-2, raw.
  credit: Merity, Xiong, Bradbury and Socher (2016), CC BY-SA 3.0 and GFDL.
source:
  folder: wikitext-2-raw
  hub: Salesforce/wikitext
  hub_config: wikitext-2-raw-v1
  # Rows are counted without blank lines.
  parts:
    train: {names: [wiki.train.raw, train-*.parquet], rows: 23767}
    val: {names: [wiki.valid.raw, validation-*.parquet], hub_split: validation, rows: 2461}
    test: {names: [wiki.test.raw, test-*.parquet], rows: 2891}
