"""A folder of JSON entries. One that is damaged, or from another build, is the same as one that is absent."""

from __future__ import annotations

import contextlib
import json
import os
import re
from typing import Any

from tf_graphlint.cache.stamp import tool_stamp
from tf_graphlint.project.source_store import digest_of
from tf_graphlint.source import SourceError
from tf_graphlint.source.file import read_bytes
from tf_graphlint.source.writing import write_whole

DEFAULT_NAME = ".tf_graphlint_cache"
FORMAT = 1

# The user may name a folder that holds other things, so all that is written or removed lies a level below.
_OWN_FOLDER = re.compile(r"tf-graphlint-format-\d+")
_MARKS = {
    ".gitignore": "*\n",
    # Backup tools skip a folder that has this file.
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}
_LARGEST_ENTRY = 256 * 1024 * 1024


class Folder:
    def __init__(self, path: str) -> None:
        self._path = os.path.join(path, f"tf-graphlint-format-{FORMAT}")
        self._is_marked = False

    def read(self, key: str) -> Any:
        """None if there is no sound entry."""
        try:
            seal, _, body = read_bytes(self._file_of(key), _LARGEST_ENTRY).partition(b"\n")
            return json.loads(body) if seal == _seal(key, body) else None
        except (SourceError, ValueError):
            return None

    def write(self, key: str, value: object) -> None:
        """A folder that is read-only, full or being cleaned only makes the next run slower."""
        body = json.dumps(value, separators=(",", ":")).encode()
        with contextlib.suppress(OSError):
            if not self._is_marked:
                self._mark()
            write_whole(self._file_of(key), _seal(key, body) + b"\n" + body)

    def _mark(self) -> None:
        os.makedirs(self._path, exist_ok=True)
        for name, text in _MARKS.items():
            write_whole(os.path.join(self._path, name), text.encode())
        self._is_marked = True

    def _file_of(self, key: str) -> str:
        return os.path.join(self._path, digest_of(ascii(key).encode()))


def remove(path: str) -> bool:
    """Removes the entries of every format, and the folder if nothing else is in it. False if it had none."""
    import shutil

    names = os.listdir(path) if os.path.isdir(path) else []
    own = [os.path.join(path, name) for name in names if _OWN_FOLDER.fullmatch(name)]
    for folder in own:
        if os.path.isdir(folder) and not os.path.islink(folder):
            shutil.rmtree(folder)
        else:
            os.unlink(folder)
    if own:
        with contextlib.suppress(OSError):
            os.rmdir(path)
    return bool(own)


def _seal(key: str, body: bytes) -> bytes:
    return digest_of(ascii((tool_stamp(), key)).encode() + body).encode()
