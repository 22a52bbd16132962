"""The terminal gets paperrun's own lines; run.log gets those and every library's warnings."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from paperrun.common.files import writing_to
from paperrun.runner.records.secrets import redact

_LIBRARIES = (
    *("lightning", "lightning.pytorch", "lightning.fabric"),
    *("transformers", "huggingface_hub", "datasets", "torch.distributed"),
)
_ADVICE_THAT_DOES_NOT_APPLY = (
    ".*GPU available but not used.*",
    ".*`srun` command is available.*",
    ".*LeafSpec.*",
    ".*but have no `validation_step`.*",
    ".*`configure_optimizers` returned `None`.*",
    ".*predict returned None.*",
    ".*assuming the intent is to load in a single process.*",
)


def quiet_libraries() -> None:
    """Call before they are imported."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    # Lets a process count GPUs and still fork workers that use them.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


class _Terminal(logging.Handler):
    def __init__(self, prefix: str) -> None:
        super().__init__(logging.INFO)
        self.prefix = prefix

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        level = "warning: " if record.levelno >= logging.WARNING else ""
        # A closed terminal or pipe must not end a run.
        with suppress(OSError):
            tqdm.write(redact(f"{self.prefix}{level}{record.getMessage()}"), file=sys.stderr)


class _LogFile(logging.FileHandler):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the next write that matters."""


@contextmanager
def _routed(name: str, level: int, handlers: list[logging.Handler]) -> Iterator[None]:
    """The logger's records go to `handlers` alone, and not to those of a program that has called paperrun."""
    logger = logging.getLogger(name)
    found = logger.level, logger.handlers, logger.propagate
    logger.setLevel(level)
    logger.handlers, logger.propagate = handlers, False
    try:
        yield
    finally:
        logger.setLevel(found[0])
        logger.handlers, logger.propagate = found[1:]


@contextmanager
def to_terminal(prefix: str = "", *, enabled: bool = True) -> Iterator[None]:
    with _routed("paperrun", logging.DEBUG, [_Terminal(prefix) if enabled else logging.NullHandler()]):
        yield


@contextmanager
def to_file(path: Path | None) -> Iterator[None]:
    """With no path, on ranks other than the first, library warnings go nowhere."""
    handler: logging.Handler = logging.NullHandler()
    if path is not None:
        with writing_to(path):
            handler = _LogFile(path, encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    with ExitStack() as held:
        held.callback(_close, handler)
        for name in (*_LIBRARIES, "py.warnings"):
            held.enter_context(_routed(name, logging.WARNING, [handler]))
        held.enter_context(_routed("paperrun", logging.DEBUG, [*logging.getLogger("paperrun").handlers, handler]))
        logging.getLogger().addHandler(handler)
        held.callback(logging.getLogger().removeHandler, handler)
        held.enter_context(warnings.catch_warnings())
        for advice in _ADVICE_THAT_DOES_NOT_APPLY:
            warnings.filterwarnings("ignore", advice)
        warnings.showwarning = _log_warning
        yield


def _log_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    logging.getLogger("py.warnings").warning("%s", warnings.formatwarning(message, category, filename, lineno))


def _close(handler: logging.Handler) -> None:
    with suppress(OSError):
        handler.close()
