"""Keep a trial from changing the user's files.

`guard` decides which places may change, and remembers what it refused. `builtin`, `native` and `ops` show it
the writes of Python, of compiled libraries and of TensorFlow's ops. `landlock` stops what they cannot see.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import tempfile
import traceback
from collections.abc import Iterator
from unittest import mock

from . import builtin, native, ops
from .guard import Guard


@contextlib.contextmanager
def protected(scratch: str, *others: str) -> Iterator[Guard]:
    """Refuse writes outside these folders, in every thread. `tempfile` uses the first.

    Ends with `CannotRun` if one was refused, whatever the block made of that.
    """
    guard = Guard([scratch, *others])
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(tempfile, "tempdir", scratch))
        stack.enter_context(mock.patch.object(sys, "dont_write_bytecode", True))
        for layer in (builtin, native, ops):
            stack.enter_context(layer.watched(guard))
        try:
            yield guard
        except Exception as error:
            if not guard.refusal:
                raise
            _let_go_of_frames(error)
        finally:
            if guard.refusal:
                # A dataset's iterator works ahead in other threads, and goes on writing until it is freed.
                gc.collect()
            guard.active = False
            guard.raise_if_refused()


def _let_go_of_frames(error: BaseException | None) -> None:
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
