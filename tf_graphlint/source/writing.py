"""Writing a file so that it is never left damaged, and never overwrites somebody's edit."""

from __future__ import annotations

import contextlib
import os
import stat

from tf_graphlint.source.errors import SourceError, describe


def write_atomically(path: str, data: bytes, *, expected: bytes | None = None) -> None:
    """Create or replace a file, through a link if it is one. With `expected`, it must still hold that."""
    try:
        _replace(os.path.realpath(path), data, expected)
    except OSError as error:
        raise SourceError(describe(error)) from None


def _replace(target: str, data: bytes, expected: bytes | None) -> None:
    status = os.stat(target) if expected is not None or os.path.exists(target) else None
    # A rename would replace a read-only file without complaint.
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise SourceError("the file is read-only")
    temporary = os.path.join(os.path.dirname(target), f".tf-graphlint-{os.urandom(6).hex()}.tmp")
    mode = 0o600 if status else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if status:
            _copy_owner_and_mode(status, temporary)
        # As late as possible, to leave another writer the least time.
        if expected is not None and not _holds(target, expected):
            raise SourceError("the file changed during the run")
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _copy_owner_and_mode(status: os.stat_result, path: str) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, stat.S_IMODE(status.st_mode))


def _holds(path: str, data: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
