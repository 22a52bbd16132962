import errno
import fcntl

import pytest

from paperrun.common.errors import InputError
from paperrun.store import lock


@pytest.fixture(autouse=True)
def without_locks(monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "lockf", unsupported)
    monkeypatch.setattr(lock, "_PATIENCE_SECONDS", 0.1)


def test_a_file_system_without_locks_still_admits_one_writer(tmp_path):
    with lock.exclusive(tmp_path), pytest.raises(InputError, match="in use"), lock.exclusive(tmp_path):
        pass
    with lock.exclusive(tmp_path):
        assert len(list(tmp_path.iterdir())) == 2
    assert [path.name for path in tmp_path.iterdir()] == [lock.LOCK_FILE]


def test_only_the_requeued_job_takes_over_from_one_killed_on_another_node(tmp_path, monkeypatch):
    def start(job, restarts):
        monkeypatch.setenv("SLURM_JOB_ID", job)
        monkeypatch.setenv("SLURM_RESTART_COUNT", restarts)
        with lock.exclusive(tmp_path):
            pass

    start("7", "0")
    (tmp_path / ".lock.held").write_text("1234\nanother-node\n")
    for other in (("7", "0"), ("8", "1")):
        with pytest.raises(InputError, match="in use"):
            start(*other)
    start("7", "1")
