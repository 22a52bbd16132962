# What every config that reads tables or text has. docs/your-data.md explains each key.
path: null
num_workers: 0
read:
  format: null
  encoding: null
  separator: null
  quotes: null
  header_line: null
  header_rows: null
  sheet: null
  decimal: null
  date_order: null
  first_year: null
  max_gb: 100
  max_expansion: 200
  max_line_mb: 64
  max_document_mb: 2000
  max_depth: 100
  max_files: 100000
  _roles_: {separator: [text], decimal: [text], sheet: [name]}
