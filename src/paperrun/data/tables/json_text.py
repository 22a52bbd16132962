"""One JSON value from its text, within the limit on depth."""

import json
from typing import Any

from paperrun.data.tables.options import ReadOptions


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {next(key for key in keys if keys.count(key) > 1)!r} appears twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _is_deeper(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        level = [node for node in level if isinstance(node, dict | list)]
        if not level:
            return False
        level = [child for node in level for child in (node.values() if isinstance(node, dict) else node)]
    return True


def parse_json(text: str, options: ReadOptions) -> Any:
    """Raises ValueError with a message that can follow a file's name and line."""
    too_deep = ValueError(f"nested more than {options.max_depth} deep (data.read.max_depth)")
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise too_deep from None
    if text.count("[") + text.count("{") > options.max_depth and _is_deeper(value, options.max_depth):
        raise too_deep
    return value
