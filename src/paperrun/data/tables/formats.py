"""Which reader a file goes to, by its first bytes and its name. A format that has none is refused by name."""

from collections.abc import Iterator

from paperrun.common.errors import InputError
from paperrun.data.tables.binary_formats import read_parquet, read_workbook
from paperrun.data.tables.columns import Cells, Request, Understood
from paperrun.data.tables.delimited import has_header, read_delimited, read_plain
from paperrun.data.tables.files import FORMATS, MOLECULE_FILES, InputFile
from paperrun.data.tables.json_records import chunks_of, read_json
from paperrun.data.tables.molecule_files import sdf_records

_REFUSED_CONTENT = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which can run code and is never loaded",
    (b"\xd0\xcf\x11\xe0",): "an old or encrypted Excel workbook",
    (b"%PDF-",): "a PDF",
    (b"version https://git-lfs",): "a Git LFS pointer, not the data itself",
    (b"ARROW1\0", b"FEA1\0", b"\xff\xff\xff\xff"): "an Arrow or Feather file",
    (b"\x89HDF",): "an HDF5 file",
    (b"\x93NUMPY",): "a NumPy array",
    (b"SQLite format 3",): "an SQLite database",
    (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*"): "a picture",
    (b"7z\xbc\xaf", b"Rar!\x1a"): "a 7z or RAR archive",
}
_BINARY = "avro dcm docx dta mat nc nii npz numbers ods odt orc por rda rdata rds sas7bdat sav xlsb xpt"
# These can still be read as plain text.
_NOT_TABLES = "arff cif efg fa fasta gml graphml htm html libsvm mol2 pdb rtf sql svm tsf xls xml xyz yaml yml"


def checked_head(file: InputFile, *, may_be_plain: bool = False) -> bytes:
    """The file's first bytes, unless its format is one that is not read."""
    with file.open() as stream:
        head, ending = stream.read(32), file.suffix[1:]
    what = next((what for magic, what in _REFUSED_CONTENT.items() if head.startswith(magic)), None)
    # Programs often save tab-separated text as .xls.
    is_other = ending in _NOT_TABLES.split() and (ending != "xls" or head.lstrip().startswith(b"<"))
    # A SMILES file with a header is a table.
    is_other |= ending == "smi" and b"smiles" not in head.lower()
    if not file.options.format and (ending in _BINARY.split() or (is_other and not may_be_plain)):
        what = what or f"in the {ending.upper()} format, which is not read"
    if what:
        raise InputError(f"{file.name} is {what}. Give CSV, JSON, Parquet, xlsx or plain text.")
    return head


def read_cells(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    head = checked_head(file, may_be_plain=bool(request.sole_text_column))
    if not head:
        return iter(())
    named = file.options.format or FORMATS.get(file.suffix, "text")
    if named == "parquet" or head.startswith(b"PAR1\x15"):
        return read_parquet(file, request, understood)
    if named == "xlsx" or head.startswith(b"PK\x03\x04"):
        return read_workbook(file, request, understood)
    understood.facts.append(file.encoding)
    if file.suffix in MOLECULE_FILES and not file.options.format:
        understood.facts.append("SDF")
        return chunks_of(enumerate(sdf_records(file), 1), request, file.name, "molecule")
    if named == "json":
        return read_json(file, request, understood)
    may_be_plain = named == "text" and request.sole_text_column
    if may_be_plain and (file.options.format or not has_header(file, request)):
        return read_plain(file, request, understood)
    return read_delimited(file, request, understood)
