"""The terminal gets paperrun's own lines; run.log gets those and every library's warnings."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paperrun.common.files import writing_to
from paperrun.runner.records.secrets import redact

_LIBRARIES = (
    *("lightning", "lightning.pytorch", "lightning.fabric"),
    *("transformers", "huggingface_hub", "datasets", "torch.distributed"),
)
_ADVICE_THAT_DOES_NOT_APPLY = (
    ".*does not have many workers.*",
    ".*GPU available but not used.*",
    ".*`srun` command is available.*",
    ".*LeafSpec.*",
    ".*but have no `validation_step`.*",
    ".*`configure_optimizers` returned `None`.*",
    ".*predict returned None.*",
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
def to_terminal(prefix: str = "", *, enabled: bool = True) -> Iterator[None]:
    logger = logging.getLogger("paperrun")
    logger.setLevel(logging.DEBUG)
    outer, logger.handlers = logger.handlers, [_Terminal(prefix) if enabled else logging.NullHandler()]
    try:
        yield
    finally:
        logger.handlers = outer


@contextmanager
def to_file(path: Path | None) -> Iterator[None]:
    """With no path, on ranks other than the first, library warnings go nowhere."""
    handler: logging.Handler = logging.NullHandler()
    if path is not None:
        with writing_to(path):
            handler = _LogFile(path, encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for name in _LIBRARIES:
        library = logging.getLogger(name)
        library.handlers, library.propagate = [], True
        library.setLevel(logging.WARNING)
    logging.getLogger().addHandler(handler)
    try:
        with warnings.catch_warnings():
            for advice in _ADVICE_THAT_DOES_NOT_APPLY:
                warnings.filterwarnings("ignore", advice)
            logging.captureWarnings(True)
            yield
    finally:
        logging.captureWarnings(False)
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):
            handler.close()
