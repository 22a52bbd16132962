"""`paperrun report`: tables, pictures and verdicts from run directories."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.report.build import build_report
from paperrun.report.rendering.comparison import Layout

_MOST_DIGITS = 15


def report(directories: Sequence[str], arguments: Namespace) -> int:
    build_report(
        [Path(name).expanduser() for name in directories],
        arguments.out,
        upload=arguments.wandb,
        pool_code=arguments.pool_code,
        chooses=not arguments.all_settings,
        layout=_layout(arguments),
        writes=not arguments.dry_run,
    )
    return 0


def _layout(arguments: Namespace) -> Layout:
    digits = _listed(arguments.digits)
    if not all(word.isdecimal() and int(word) <= _MOST_DIGITS for word in digits):
        raise InputError(f"--digits takes numbers of decimals up to {_MOST_DIGITS}, as in --digits 3 or --digits 1,3.")
    labels = dict(map(_label, arguments.label))
    return Layout(_listed(arguments.metrics), labels, list(map(int, digits)), _listed(arguments.percent))


def _listed(text: str | None) -> list[str]:
    return [word.strip() for word in text.split(",")] if text else []


def _label(word: str) -> tuple[str, str]:
    """A row's name may have settings in it, as in "emo method.lr=0.1=EMO, fast"."""
    found = re.fullmatch(r"([^=]+?(?: [\w.]+=[^= ]+)+)=(.*)", word) or re.fullmatch(r"([^=]+)=(.*)", word)
    if found is None:
        raise InputError(f"--label {word} needs a name and a text, as in --label 'rqgnn=RQGNN (ours)'.")
    return found[1], found[2]
