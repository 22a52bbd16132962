defaults:
  - _prefix_files
  - _self_

name: prefixes_file
about:
  summary: Your own prefixes, one to a line or row.
path: ???
