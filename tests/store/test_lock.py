import errno
import fcntl

import pytest

from paperrun.common.errors import InputError
from paperrun.store import lock


def test_a_file_system_without_locks_still_admits_one_writer(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "lockf", unsupported)
    monkeypatch.setattr(lock, "_PATIENCE_SECONDS", 0.1)
    with lock.exclusive(tmp_path), pytest.raises(InputError, match="in use"), lock.exclusive(tmp_path):
        pass
    with lock.exclusive(tmp_path):
        assert len(list(tmp_path.iterdir())) == 2
    assert [path.name for path in tmp_path.iterdir()] == [lock.LOCK_FILE]
