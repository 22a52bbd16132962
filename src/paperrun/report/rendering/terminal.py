"""Tables on the terminal."""

import re
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDTH_OF_A_LOG = 200


def _plain(cell: str) -> Text:
    """Neither rich's markup nor a terminal's escape codes."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", cell))


def show_sentence(text: str) -> None:
    Console(highlight=False).print(_plain(f"\n{text}"), style="bold", soft_wrap=True)


def show_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    for i in used:
        table.add_column(_plain(header[i]), overflow="fold")
    for row in rows:
        table.add_row(*(_plain(row[i]) for i in used))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_LOG, highlight=False)
    console.print("", _plain(title), style="bold", sep="\n")
    console.print(table, _plain(note))
