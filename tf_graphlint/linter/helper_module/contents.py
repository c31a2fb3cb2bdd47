"""Finding, extending and locking a module of helpers. What it holds already is never changed."""

from __future__ import annotations

import ast
import contextlib
import glob
import os
import sys
import time
from collections.abc import Iterable, Iterator

from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.aliases import aliases_in, bound_in
from tf_graphlint.fixes.text import helper_source
from tf_graphlint.knowledge import helper_module
from tf_graphlint.source import SourceError, SourceFile

_MARK = "Written by `tf-graphlint check --fix`"
_HEADER = f'''"""Functions of NumPy and other host libraries, for use in TensorFlow graphs.

{_MARK}, which adds to this file and never changes
what is in it. Commit it with the code that imports it.
"""

import tensorflow as tf
'''


class Unusable(Exception):
    """The file at a module's path cannot serve. The text is the reason."""


def existing_in(folder: str) -> str | None:
    pattern = os.path.join(glob.escape(folder), f"{helper_module.NAME}*.py")
    for path in sorted(glob.glob(pattern)):
        with contextlib.suppress(Unusable):
            if os.path.basename(path).removesuffix(".py").isidentifier() and read(path):
                return path
    return None


def read(path: str) -> SourceFile | None:
    """As it is on the disk now, or None if there is none yet."""
    # A package of the same name would be imported in its place.
    if os.path.lexists(path.removesuffix(".py")):
        raise Unusable("a folder has its name")
    if not os.path.lexists(path):
        return None
    try:
        module = SourceFile.read(path)
        if _MARK not in " ".join((ast.get_docstring(module.tree) or "").split()):
            raise Unusable("tf-graphlint did not write it")
    except SourceError as error:
        raise Unusable(error.message) from None
    return module


def extended(path: str, module: SourceFile | None, helpers: Iterable[str]) -> SourceFile:
    """With these helpers, and those that they call."""
    module = module or SourceFile.from_text(path, _HEADER)
    bound, alias = bound_in(module.tree), aliases_in(module.tree).get("tf")
    if alias is None or alias.name != "tf":
        raise Unusable("it no longer imports TensorFlow as `tf`")
    needed = dict.fromkeys(name for helper in helpers for name in helper_source.with_dependencies(helper))
    for name in needed:
        if not bound.keys().isdisjoint(helper_source.builtins_of(name)):
            raise Unusable(f"it shadows a built-in that `{name}` uses")
        if not all(helper_source.is_unchanged(name, definition) for definition in bound.get(name, ())):
            raise Unusable(f"its `{name}` is not the one that this release writes")
    added = "".join(f"\n\n{helper_source.source_of(name)}\n" for name in needed if name not in bound)
    if not added:
        return module
    end = len(module.text)
    try:
        return module.edited([Edit(Span(path, end, end), "\n" * (not module.text.endswith("\n")) + added)])
    except SourceError as error:
        raise Unusable(error.message) from None


if sys.platform == "win32":

    @contextlib.contextmanager
    def locked(folder: str) -> Iterator[None]:
        """Keeps other runs out. The system deletes the file when it is closed, or the process ends."""
        path = os.path.join(folder, ".tf-graphlint.lock")
        while True:
            try:
                descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
                break
            except FileExistsError:
                time.sleep(0.05)
        try:
            yield
        finally:
            os.close(descriptor)

else:
    import fcntl

    @contextlib.contextmanager
    def locked(folder: str) -> Iterator[None]:
        """Keeps other runs out. The lock is the folder's, since a rename replaces the module."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # Some network file systems have no locks. Writing still checks that the module is as it was read.
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
