"""CSV output in which text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from paperrun.common.files import write_text


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if is_formula else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in (header, *rows):
        writer.writerow(map(_inert, row))
    write_text(path, buffer.getvalue())
