# What every config that reads tables or text has. docs/your-data.md explains each key.
path: null  # your file, glob or folder; for a named set, a folder with a copy of it
num_workers: 0  # processes that load batches; 0 loads them in the run's own
read:
  format: null  # the file's format, where its name does not tell
  encoding: null  # of text that is not UTF-8, such as cp1252
  separator: null  # between a line's cells; null finds it
  quotes: null  # false takes quotation marks as plain text
  header_line: null  # the line that has the columns' names; null finds it
  header_rows: null  # 1 or 2, where the second row could be header or data
  sheet: null  # of a workbook in which several fit
  decimal: null  # the decimal mark, where the numbers do not settle it
  date_order: null  # dmy, mdy or ymd, where the dates do not settle it
  first_year: null  # the earliest year that two digits can stand for
  max_gb: 100  # the largest file, after decompression
  max_expansion: 200  # the largest ratio of decompressed to stored size, above 64 MB
  max_line_mb: 64  # the longest line or cell
  max_document_mb: 2000  # the largest JSON file that must be parsed whole
  max_depth: 100  # the deepest nesting in JSON
  max_files: 100000  # the most files in a folder, glob or archive
  _roles_: {separator: [text], decimal: [text], sheet: [name]}
