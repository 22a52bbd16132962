"""Names of classes, node types and nodes, which are often numbers and may be spelled as floats."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.splitting.splits import SPLITS
from paperrun.data.tables.values import MISSING

_WHOLE = re.compile(r"-?[0-9]{1,18}")
# Not 1,000, which may be a thousand, nor 1E10, which may be a name.
_WHOLE_AS_FLOAT = re.compile(r"\+[0-9]+|[+-]?[0-9]+(\.0*|,00?)|[+-]?[0-9]+([.,][0-9]+)?[eE][+-][0-9]{1,2}")
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]+([eE][+-]?[0-9]+)?")
_MOST_CLASSES = 1000


def label_order(name: str) -> tuple[bool, int, str]:
    """Whole numbers by value, then words."""
    return (False, int(name), name) if _WHOLE.fullmatch(name) else (True, 0, name)


def plain_name(spelling: str) -> str:
    """`+1`, `1.0` and `1.000e+00` are all `1`. `007` stays as it is."""
    text = unicodedata.normalize("NFKC", spelling).replace("−", "-")
    if _WHOLE_AS_FLOAT.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text if _WHOLE.fullmatch(text) else spelling


def plain_names(values: Sequence[str]) -> np.ndarray:
    codes, spellings = pd.factorize(np.asarray(values, dtype=object))
    return np.array([plain_name(spelling) for spelling in spellings], dtype=object)[codes]


def encode(values: Sequence[str]) -> tuple[list[str], Tensor]:
    """The distinct values in order, and each value's place among them."""
    plain = plain_names(values)
    names = sorted(set(plain), key=label_order)
    return names, torch.tensor(pd.Index(names).get_indexer(plain))


def stray_class(names: list[str], y: Tensor) -> tuple[int, str] | None:
    """The first row whose label can hardly be meant as a class, and what is wrong with it."""
    counts, numbers = y.bincount().tolist(), sum(bool(_WHOLE.fullmatch(name)) for name in names)
    # Among words, `none` may be a class. Among numbers it is a gap.
    is_numbered = numbers > 0 and all(_WHOLE.fullmatch(name) or name.lower() in MISSING for name in names)
    for code, name in enumerate(names):
        if _FRACTION.fullmatch(name) or len(names) > _MOST_CLASSES:
            problem = f"is one of {len(names):,} distinct values, which do not look like classes."
        elif is_numbered and name.lower() in MISSING:
            problem = "is a missing value."
        elif numbers > 1 and counts[code] < len(SPLITS) and not _WHOLE.fullmatch(name):
            problem = "is not a number, as the other classes are."
        else:
            continue
        return int((y == code).nonzero()[0]), problem
    return None


def check_classes(classes: list[str], what: str = "graph") -> None:
    if len(classes) < 2:
        raise InputError(f"Every {what} has the class {classes[0]}; two are needed.")
    if len({name.casefold() for name in classes}) < len(classes):
        raise InputError(f"Some labels differ only in case: {', '.join(classes[:20])}. Spell each one way.")
