"""Rendering figures is half of a smoke run's time, and one rendering shows as much as ten."""

from pathlib import Path
from typing import IO, Any

import pytest
from matplotlib.figure import Figure
from PIL import Image

_RENDER = Figure.savefig


def _save_blank(figure: Figure, target: Path | IO[bytes], **_: Any) -> None:
    Image.new("RGB", (1, 1)).save(target, format="png")


def set_rendering(patch: pytest.MonkeyPatch, *, on: bool) -> None:
    """When off, figures are still put together, and a blank picture is saved in their place."""
    patch.setattr(Figure, "savefig", _RENDER if on else _save_blank)
