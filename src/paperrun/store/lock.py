"""One writer per directory."""

import errno
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import writing_to
from paperrun.store.links import refuse_links

LOCK_FILE = ".lock"
# Its presence is the lock on a file system that has no other, such as Lustre mounted without `flock`.
_MARKER_FILE = ".lock.held"
# Long enough for the processes of a run that was just killed to let go.
_PATIENCE_SECONDS = 2.0


@contextmanager
def exclusive(directory: Path) -> Iterator[None]:
    """Create `directory` and hold it.

    A POSIX record lock ends with its process, works over NFS, and, unlike `flock`, is not inherited by
    forked loader workers, which can outlive a killed run.
    """
    if any(path.exists() and not path.is_dir() for path in (directory, *directory.parents)):
        raise InputError(f"{directory} cannot be a folder, because a file is in the way. Choose another.")
    refuse_links(directory, [LOCK_FILE, _MARKER_FILE])
    with writing_to(directory):
        directory.mkdir(parents=True, exist_ok=True)
        file = (directory / LOCK_FILE).open("a")
    with file, ExitStack() as held:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EAGAIN):
                    _mark(directory, held)
                    break
                if time.monotonic() > deadline:
                    raise InputError(
                        f"{directory} is in use by another paperrun process. Wait for it, or stop it first."
                    ) from None
                time.sleep(0.05)
        yield


def is_held(directory: Path) -> bool | None:
    """Whether another process holds it, found without taking it. None where only a marker says so.

    The holder itself must not ask, since closing any descriptor of the file ends its lock.
    """
    if (directory / _MARKER_FILE).exists():
        return None
    try:
        with (directory / LOCK_FILE).open("rb") as file:
            try:
                os.lockf(file.fileno(), os.F_TEST, 0)
            except OSError as error:
                return error.errno in (errno.EACCES, errno.EAGAIN)
    except OSError as error:
        return False if isinstance(error, FileNotFoundError) else None
    return False


def _mark(directory: Path, held: ExitStack) -> None:
    from filelock import SoftFileLock, Timeout

    marker, holder = directory / _MARKER_FILE, directory / LOCK_FILE
    job, restarts = os.environ.get("SLURM_JOB_ID"), os.environ.get("SLURM_RESTART_COUNT", "0")
    last_job, _, last_restarts = holder.read_text(errors="replace").partition(" ")
    # A killed process's marker is known to be stale only on its own host. But SLURM ends a job before it requeues it.
    if job == last_job and restarts != last_restarts:
        marker.unlink(missing_ok=True)
    try:
        held.enter_context(SoftFileLock(marker, timeout=_PATIENCE_SECONDS))
    except Timeout:
        raise InputError(
            f"{directory} is in use by another paperrun process. Wait for it, or stop it first. "
            f"If it was killed, delete {marker}."
        ) from None
    holder.write_text(f"{job} {restarts}" if job else "")
