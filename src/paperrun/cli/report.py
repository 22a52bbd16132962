"""`paperrun report`: tables, pictures and verdicts from run directories."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from paperrun.report.build import build_report


def report(directories: Sequence[str], arguments: Namespace) -> int:
    build_report(
        [Path(name).expanduser() for name in directories],
        arguments.out,
        upload=arguments.wandb,
        pool_code=arguments.pool_code,
    )
    return 0
