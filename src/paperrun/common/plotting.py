"""Figures that look alike, drawn without pyplot's global state."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    # TrueType, since conferences refuse the default, Type 3.
    "pdf.fonttype": 42,
    # A dollar sign in a user's label is not mathematics.
    "text.parse_math": False,
}


def _plain_log_ticks(figure: Figure) -> None:
    """Matplotlib writes them as mathematics, which the style would show unparsed."""
    for side in (side for axis in figure.axes for side in (axis.xaxis, axis.yaxis)):
        if isinstance(side.get_major_formatter(), LogFormatterMathtext):
            side.set_major_formatter(LogFormatter())
        if isinstance(side.get_minor_formatter(), LogFormatterMathtext):
            side.set_minor_formatter(LogFormatter())


@contextmanager
def panels(
    target: Path | IO[bytes],
    count: int,
    *,
    columns: int = 3,
    size: tuple[float, float] = (3.8, 2.8),
    projection: str | None = None,
    dpi: int = 110,
    also_pdf: bool = False,
) -> Iterator[list[Axes]]:
    """`count` axes of `size` inches each, saved as one PNG when the block ends, and `also_pdf` beside it."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield [figure.add_subplot(rows, columns, position + 1, projection=projection) for position in range(count)]
        _plain_log_ticks(figure)
        # Constrained layout clips the labels of axes that keep their shape.
        is_rigid = any(axis.get_aspect() != "auto" for axis in figure.axes)
        figure.savefig(target, format="png", dpi=dpi, bbox_inches="tight" if is_rigid else None)
        if also_pdf and isinstance(target, Path):
            # Without a date, the same figure is the same file.
            figure.savefig(target.with_suffix(".pdf"), format="pdf", metadata={"CreationDate": None})
