"""Which reader a file goes to, by its first bytes and its name. A format that has none is refused by name."""

from collections.abc import Iterator

from paperrun.common.errors import InputError
from paperrun.data.tables.binary_formats import read_parquet, read_workbook
from paperrun.data.tables.columns import Cells, Request, Understood
from paperrun.data.tables.delimited import has_header, read_delimited, read_plain
from paperrun.data.tables.encodings import encoding_of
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
_BINARY = ".avro .docx .dta .mat .nc .npz .numbers .ods .odt .orc .por .rda .rdata .rds .sas7bdat .sav .xlsb .xpt"
# These can still be read as plain text.
_NOT_TABLES = ".arff .cif .fa .fasta .gml .graphml .htm .html .mol2 .pdb .rtf .sql .tsf .xls .xml .xyz .yaml .yml"


def _refuse_unread(file: InputFile, head: bytes, request: Request) -> None:
    what = next((what for magic, what in _REFUSED_CONTENT.items() if head.startswith(magic)), None)
    # Programs often save tab-separated text as .xls.
    is_other = file.suffix in _NOT_TABLES.split() and (file.suffix != ".xls" or head.lstrip().startswith(b"<"))
    if not file.options.format and (file.suffix in _BINARY.split() or (is_other and not request.sole_text_column)):
        what = what or f"in the {file.suffix[1:].upper()} format, which is not read"
    if what:
        raise InputError(f"{file.name} is {what}. Give CSV, JSON, Parquet, xlsx or plain text.")


def read_cells(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    with file.open() as stream:
        head = stream.read(32)
    _refuse_unread(file, head, request)
    if not head:
        return iter(())
    named = file.options.format or FORMATS.get(file.suffix, "text")
    if named == "parquet" or head.startswith(b"PAR1\x15"):
        return read_parquet(file, request, understood)
    if named == "xlsx" or head.startswith(b"PK\x03\x04"):
        return read_workbook(file, request, understood)
    encoding = encoding_of(file)
    understood.facts.append(encoding)
    if file.suffix in MOLECULE_FILES and not file.options.format:
        understood.facts.append("SDF")
        return chunks_of(enumerate(sdf_records(file, encoding), 1), request, file.name, "molecule")
    if named == "json":
        return read_json(file, encoding, request, understood)
    may_be_plain = named == "text" and request.sole_text_column
    if may_be_plain and (file.options.format or not has_header(file, encoding, request)):
        return read_plain(file, encoding, request, understood)
    return read_delimited(file, encoding, request, understood)
