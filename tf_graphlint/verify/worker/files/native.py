"""Show the guard the writes of compiled libraries, which raise no audit event."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, Callable
from unittest import mock

from ..errors import is_library
from .guard import Guard

_IMMUTABLE, _HEAP_TYPE = 1 << 8, 1 << 9  # Flags of a class.
_Wrap = Callable[[Guard, str, Any], Any]
"""Makes the guarded form of a function, given its name."""


@dataclass(frozen=True)
class _Argument:
    position: int
    keyword: str = ""

    def of(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return args[self.position] if self.position < len(args) else kwargs.get(self.keyword)


def _writes(
    *paths: _Argument, unless: Callable[[Sequence[Any], dict[str, Any]], bool] | None = None
) -> _Wrap:
    def wrap(guard: Guard, call: str, original: Any) -> Any:
        @functools.wraps(original, updated=())
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if not (unless and unless(args, kwargs)):
                for path in paths:
                    guard.check(call, path.of(args, kwargs))
            return original(*args, **kwargs)

        return guarded

    return wrap


def _reading(mode: _Argument) -> Callable[[Sequence[Any], dict[str, Any]], bool]:
    return lambda args, kwargs: mode.of(args, kwargs) in (None, "r", "rb")


def _folder_exists(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    return os.path.isdir(args[0])


def _reading_storage(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    flags = _Argument(2, "flags").of(args, kwargs) or 0
    write_or_append, in_memory = 3, 4
    return not flags & write_or_append or bool(flags & in_memory)


def _make(kind: type, *args: Any, **kwargs: Any) -> Any:
    return kind(*args, **kwargs)


def _starts_process(guard: Guard, call: str, original: Any) -> Any:
    @functools.wraps(original)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        guard.check_process(call, "a process")
        return original(*args, **kwargs)

    return guarded


def _connects(guard: Guard, call: str, original: Any) -> Any:
    """SQLite opens for writing by default. The user's databases are opened for reading instead."""
    import sqlite3

    writing = ("INSERT", "UPDATE", "DELETE", "ALTER_TABLE", "REINDEX", "ANALYZE")
    changes = {getattr(sqlite3, f"SQLITE_{action}") for action in writing}

    @functools.wraps(original)
    def guarded(database: Any, *args: Any, **kwargs: Any) -> Any:
        path = _database_file(os.fsdecode(database))
        theirs = guard.active and not guard.allows(path)
        if theirs:
            if not os.path.isfile(path):
                guard.check(call, path)
            database, kwargs["uri"] = f"{Path(path).resolve().as_uri()}?mode=ro", True

        def authorize(action: int, first: str | None, _: Any, schema: str | None, __: Any) -> int:
            # SQLite takes an exception as a denial.
            if action == sqlite3.SQLITE_ATTACH:
                guard.check(call, "an attached database" if first is None else _database_file(first))
            elif theirs and action in changes and schema != "temp":
                guard.check(call, path)
            return sqlite3.SQLITE_OK

        connection = original(database, *args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    return guarded


def _database_file(name: str) -> str:
    """Empty for a database in memory."""
    if name.startswith("file:"):
        uri = urllib.parse.urlsplit(name)
        name = "" if "mode=memory" in uri.query else urllib.request.url2pathname(uri.path)
    return "" if name == ":memory:" else name


_FIRST, _SECOND = _Argument(0, "filename"), _Argument(1, "filename")
# By module, then by attribute. Pillow, SciPy, NumPy and the like open their files through Python.
_WRITERS: dict[str, dict[str, _Wrap]] = {
    "os": dict.fromkeys(["mkfifo", "mknod"], _writes(_Argument(0, "path"))),
    "multiprocessing.process": {"BaseProcess.start": _starts_process},
    "sqlite3": {"connect": _connects},
    "sqlite3.dbapi2": {"connect": _connects},
    "dbm.gnu": {"open": _writes(_FIRST, unless=_reading(_Argument(1)))},
    "dbm.ndbm": {"open": _writes(_FIRST, unless=_reading(_Argument(1)))},
    "tensorflow.python.lib.io._pywrap_file_io": {
        **dict.fromkeys(
            ["WritableFile", "WriteStringToFile", "DeleteFile", "DeleteRecursively"], _writes(_FIRST)
        ),
        **dict.fromkeys(["CreateDir", "RecursivelyCreateDir"], _writes(_FIRST, unless=_folder_exists)),
        "CopyFile": _writes(_SECOND),
        "RenameFile": _writes(_FIRST, _SECOND),
    },
    "tensorflow.python.lib.io.tf_record": {"TFRecordWriter.__init__": _writes(_Argument(1, "path"))},
    "tensorflow.python.client._pywrap_events_writer": {"EventsWriter": _writes(_FIRST)},
    "tensorflow.python.debug.lib.debug_events_writer": {
        "DebugEventsWriter.__init__": _writes(_Argument(1, "dump_root"))
    },
    "tensorflow.python.profiler.internal._pywrap_profiler": {"ProfilerSession.start": _writes(_SECOND)},
    "cv2": {
        **dict.fromkeys(
            ["imwrite", "imwritemulti", "imwriteanimation", "imwriteWithMetadata"], _writes(_FIRST)
        ),
        "writeOpticalFlow": _writes(_Argument(0, "path")),
        **dict.fromkeys(["VideoWriter.__init__", "VideoWriter.open"], _writes(_SECOND)),
        **dict.fromkeys(
            ["FileStorage.__init__", "FileStorage.open"], _writes(_SECOND, unless=_reading_storage)
        ),
    },
    "h5py": {"File.__init__": _writes(_Argument(1, "name"), unless=_reading(_Argument(2, "mode")))},
    "soundfile": {"SoundFile.__init__": _writes(_Argument(1, "file"), unless=_reading(_Argument(2, "mode")))},
    "rasterio": {"open": _writes(_Argument(0, "fp"), unless=_reading(_Argument(1, "mode")))},
    # pandas writes HDF5 and Parquet through compiled libraries.
    "pandas.io.parquet": {"to_parquet": _writes(_Argument(1, "path"))},
    "tables.file": {"File.__init__": _writes(_SECOND, unless=_reading(_Argument(2, "mode")))},
    "pyarrow.parquet": {"ParquetWriter.__init__": _writes(_Argument(1, "where"))},
    "pyarrow.feather": {"write_feather": _writes(_Argument(1, "dest"))},
}


@contextlib.contextmanager
def watched(guard: Guard) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        patcher = _Patcher(guard, stack)
        patcher.patch_loaded()
        sys.meta_path.insert(0, patcher)
        stack.callback(sys.meta_path.remove, patcher)
        yield


class _Patcher:
    """Guards the writers of each library that is loaded, and as a finder, of each that gets loaded."""

    def __init__(self, guard: Guard, stack: contextlib.ExitStack) -> None:
        self._guard = guard
        self._stack = stack
        self._replaced: dict[int, Any] = {}
        """The guarded functions, by the identity of their originals."""

    def patch_loaded(self) -> None:
        for name in _WRITERS.keys() & sys.modules.keys():
            self._patch(name, sys.modules[name])
        # After `from cv2 import imwrite`, a module of the user's holds the original.
        for module in list(sys.modules.values()):
            namespace = getattr(module, "__dict__", {})
            if (path := namespace.get("__file__")) and not is_library(str(path)):
                for name, value in list(namespace.items()):
                    if id(value) in self._replaced:
                        self._set(module, name, self._replaced[id(value)])

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in _WRITERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and spec.loader and spec.origin:
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                if module.__name__ == name:  # A loader may serve other modules too.
                    self._patch(name, module)

            self._set(spec.loader, "exec_module", execute_and_patch)
        return spec

    def _patch(self, name: str, module: Any) -> None:
        for dotted, wrap in _WRITERS[name].items():
            holder, _, attribute = dotted.rpartition(".")
            owner = getattr(module, holder, None) if holder else module
            if owner is None or (original := getattr(owner, attribute, None)) is None:
                continue
            # The names of TensorFlow's modules here are private.
            call = (dotted if name.startswith("tensorflow.") else f"{name}.{dotted}").removesuffix(
                ".__init__"
            )
            if not holder:
                self._replaced[id(original)] = self._set(module, attribute, wrap(self._guard, call, original))
            elif owner.__flags__ & (_IMMUTABLE | _HEAP_TYPE) == _HEAP_TYPE:
                self._set(owner, attribute, wrap(self._guard, call, original))
            elif attribute == "__init__":
                # Some builds of OpenCV have classes that cannot be patched, and a subclass of one crashes.
                self._set(module, holder, functools.partial(wrap(self._guard, call, _make), owner))

    def _set(self, owner: Any, attribute: str, value: Any) -> Any:
        return self._stack.enter_context(mock.patch.object(owner, attribute, value))
