"""Which of a table's columns are numbers, and which are categories."""

import re
from collections.abc import Sequence

from paperrun.data.tables import Column, InputFile, stream_rows
from paperrun.data.tables.values import MISSING

# Loose on purpose: `12 kg` and `$1,200` are meant as numbers, and the strict reader then says what is wrong with them.
_MEANT_AS_NUMBER = re.compile(r"[+\-−]?[$€£]? ?[.,]?[0-9][0-9.,'’\s]*([eE][+-]?[0-9]+)?( ?[%€]| [a-z]{1,3})?")


def feature_kinds(files: Sequence[InputFile], others: Sequence[Column]) -> dict[str, bool]:
    """{column: whether it holds numbers} for the columns besides `others`, by the first rows that fill each.

    A column is numeric if most of its values are, so that a typing error is reported and not made a category.
    Columns without any value are left out.
    """
    as_text = [Column(column.name, "label", column.required, nullable=True, option=column.option) for column in others]
    taken = {column.name for column in others}
    kinds: dict[str, bool | None] = {}
    for rows in stream_rows(files, as_text, rest="label", note=lambda _: None):
        for name, cells in rows.columns.items():
            if name not in taken and kinds.get(name) is None and not name.startswith("__index_level_"):
                numbers = [bool(_MEANT_AS_NUMBER.fullmatch(cell)) for cell in cells if cell.lower() not in MISSING]
                kinds[name] = 2 * sum(numbers) > len(numbers) if numbers else None
        if None not in kinds.values():
            break
    return {name: is_numeric for name, is_numeric in kinds.items() if is_numeric is not None}
