"""The command's process is held at its end and then killed, so Python's own clean-up never comes."""

from __future__ import annotations

import atexit
import contextlib
import functools
import gc
import io
import sys
import tempfile
from typing import Any, Callable

# Compiled extensions, such as that of optree, register their handlers from within `importlib`.
_NEEDED_BY_TRIALS = ("tensorflow", "keras", "tf_keras", "optree", "jax", "importlib", "_frozen_importlib")


def hold_at_exit(hold: Callable[[], None], is_tried: Callable[[], bool]) -> None:
    """Handlers run last to first, so the command's own come before `hold`.

    Those of TensorFlow's libraries take apart what the trials need, and are left out where trials follow.
    """
    register: Callable[..., Any] = atexit.register
    register(hold)

    @functools.wraps(register)
    def register_selectively(handler: Any, /, *args: Any, **kwargs: Any) -> Any:
        package = str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0]
        if package not in _NEEDED_BY_TRIALS:
            return register(handler, *args, **kwargs)
        register(lambda: is_tried() or handler(*args, **kwargs))
        return handler

    atexit.register = register_selectively


def flush_open_files() -> None:
    for each in gc.get_objects():
        if issubclass(type(each), io.IOBase) or type(each).__name__ == "ResourceSummaryWriter":
            with contextlib.suppress(Exception):
                each.flush()


def keep_generated_files_in(folder: str) -> None:
    """AutoGraph writes a file for each function that it converts, and removes them only at the exit."""
    create = tempfile.NamedTemporaryFile

    @functools.wraps(create)
    def create_elsewhere(*args: Any, **options: Any) -> Any:
        if options.get("prefix") == "__autograph_generated_file":
            options["dir"] = folder
        return create(*args, **options)

    tempfile.NamedTemporaryFile = create_elsewhere
