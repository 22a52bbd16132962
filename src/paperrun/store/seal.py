"""Tells what this user stored, and has not edited, from everything else.

A file's owner says nothing, since whoever unpacks an archive owns its files. A seal is an HMAC under a key that only
this user has. Where no key can be kept, nothing is sealed.
"""

import hmac
import os
import secrets

import platformdirs


def _key() -> bytes | None:
    # Not in the cache, which a lab may share.
    file = platformdirs.user_state_path("paperrun") / "seal.key"
    try:
        if not (file.exists() and file.stat().st_size):
            from filelock import FileLock

            file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(file.with_suffix(".lock")), open(file, "ab", opener=_only_for_owner) as opened:
                if not opened.tell():
                    opened.write(secrets.token_bytes(32))
        return file.read_bytes()
    except OSError:
        return None


def _only_for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def seal_of(content: bytes) -> str:
    key = _key()
    return hmac.new(key, content, "sha256").hexdigest() if key else ""


def is_sealed(content: bytes, seal: str) -> bool:
    return bool(seal) and seal == seal_of(content)
