"""An experiment runner for ICLR 2024 methods and their baselines. docs/python.md describes these functions."""

from typing import TYPE_CHECKING

from paperrun.common.errors import InputError, PaperrunError
from paperrun.common.exports import imported_on_use

if TYPE_CHECKING:
    from paperrun.api.modules import build, load
    from paperrun.api.running import run
    from paperrun.api.stored import Run, Sweep, results

__getattr__ = imported_on_use(
    Run="api.stored",
    Sweep="api.stored",
    build="api.modules",
    load="api.modules",
    results="api.stored",
    run="api.running",
)
__all__ = ["InputError", "PaperrunError", "Run", "Sweep", "build", "load", "results", "run"]
