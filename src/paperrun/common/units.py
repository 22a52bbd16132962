"""Sizes and durations as people read them."""


def size(count: float) -> str:
    """Of bytes."""
    for unit, factor in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= 0.9995 * factor:
            return f"{count / factor:.{1 if count < 9.95 * factor else 0}f} {unit}"
    return f"{count:.0f} B"


def duration(seconds: float) -> str:
    for unit, factor in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * factor:
            return f"{seconds / factor:.{1 if seconds < 9.95 * factor else 0}f} {unit}"
    return f"{seconds:.0f} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
