"""Reading stored files that carry a format number."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError, first_line

FORMAT = 1


def check_format(content: object, path: Path) -> None:
    found = content.get("format") if isinstance(content, Mapping) else None
    if found != FORMAT:
        raise InputError(
            f"{path} has format {found!r}, and this version of paperrun reads format {FORMAT}. "
            "If a newer paperrun wrote it, upgrade."
        )


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {first_line(error)}") from error
    check_format(content, path)
    return content
