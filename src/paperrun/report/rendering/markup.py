"""Markdown, in which users' text stays text."""

import re

from paperrun.report.rendering.answer import answer
from paperrun.report.rendering.comparison import Comparison
from paperrun.report.rendering.tables import Table, all_tables


def markdown_text(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Brackets make a link only before a parenthesis, and an underscore inside a word is no emphasis.
    text = re.sub(r"[\\`*|~$]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"[\r\n]+", "<br>", text)


def markdown_table(table: Table) -> str:
    lines = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    lines.insert(1, ["---"] * len(table.header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(comparison: Comparison, picture: str | None) -> str:
    parts = ["# Report", markdown_text(answer(comparison)), *([f"![The scores]({picture})"] if picture else [])]
    for table in all_tables(comparison):
        parts += [f"## {table.title}", markdown_table(table), *filter(None, [markdown_text(table.note)])]
    return "\n\n".join(parts) + "\n"
