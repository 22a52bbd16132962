"""A link in a stored directory would carry paperrun's writes to wherever its maker chose."""

import os
from collections.abc import Iterable
from pathlib import Path

from paperrun.common.errors import InputError

# W&B itself links this into its cache, and never writes through it.
_HARMLESS = "debug-core.log"


def refuse_links(directory: Path, names: Iterable[str], *, deep: bool = True) -> None:
    """Refuse a link that leads out of `directory`, at one of `names` or, if `deep`, below it."""
    for name in names:
        top = directory / name
        below = top.rglob("*") if deep and top.is_dir() and not top.is_symlink() else ()
        for path in (top, *below):
            if path.is_symlink() and path.name != _HARMLESS and _leads_out(path, directory):
                raise InputError(
                    f"{path} is a link to {path.readlink()}, and paperrun writes nothing outside {directory}. "
                    "Delete the link, or put what it points to in its place."
                )


def _leads_out(link: Path, directory: Path) -> bool:
    return not Path(os.path.realpath(link)).is_relative_to(directory.resolve())
