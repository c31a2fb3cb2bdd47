"""Telling an application, which holds all the callers of its code, from a library, which does not."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cached_property

from tf_graphlint.project.find_root import ancestors, is_inside, is_package, is_test
from tf_graphlint.project.settings_file import PYPROJECT

_RUNS_KERAS_LOOP = re.compile(r"\.fit(?:_generator)?\(|\.train_on_batch\(")
_TRAINS = re.compile(rf"GradientTape\(|{_RUNS_KERAS_LOOP.pattern}")
_NAMES_A_PACKAGE = re.compile(r"^\[(?:project|build-system|tool\.poetry)\]", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_TURNS_TRACING_OFF = re.compile(r"(?:run_eagerly|dynamic) *= *(?!False| )|run_functions_eagerly\((?!False)")
_CONSTRUCTION = re.compile(r"(?<!class )\b(\w+)\(")


class Tracing(Enum):
    """How an application seems to run the layers that it makes."""

    NONE = auto()
    FUNCTION = auto()
    """In a `tf.function`, whose arguments have static sizes."""
    FIT = auto()


class Habits:
    """What the text of a project's files shows of how it runs its models. A change needs a new one."""

    def __init__(self, root: str, files: Callable[[], Iterable[str]], text_of: Callable[[str], str]) -> None:
        self._root, self._files, self._text_of = root, files, text_of
        self._packaged: dict[str, bool] = {}

    def is_application(self, folder: str) -> bool:
        if folder not in self._packaged:
            self._packaged[folder] = _is_packaged(folder, self._root, self._text_of)
        return not self._packaged[folder] and self._has_training_script

    def tracing_of(self, layer: str) -> Tracing:
        tracing, called = self._tracing_and_callees
        return tracing if layer in called else Tracing.NONE

    @cached_property
    def trains_only_by_hand(self) -> bool:
        """Whether it has a training loop of its own, and nothing, not even a test, runs that of Keras."""
        has_loop = False
        for path in sorted(self._files()):
            text = self._text_of(path)
            if _RUNS_KERAS_LOOP.search(text):
                return False
            has_loop = has_loop or (".apply_gradients(" in text and not is_test(path))
        return has_loop

    @cached_property
    def _has_training_script(self) -> bool:
        """The modules of a package are no evidence, since an installed library has those too."""
        scripts = (path for path in sorted(self._files()) if not is_package(os.path.dirname(path)))
        return any(_TRAINS.search(self._text_of(path)) for path in scripts)

    @cached_property
    def _tracing_and_callees(self) -> tuple[Tracing, frozenset[str]]:
        code = _COMMENT.sub("", "\n".join(map(self._text_of, sorted(self._files()))))
        if _TURNS_TRACING_OFF.search(code):
            return Tracing.NONE, frozenset()
        by_hand = Tracing.FUNCTION if "tf.function" in code else Tracing.NONE
        tracing = Tracing.FIT if _RUNS_KERAS_LOOP.search(code) else by_hand
        return tracing, frozenset(_CONSTRUCTION.findall(code))


def _is_packaged(start: str, root: str, text_of: Callable[[str], str]) -> bool:
    """Whether a folder from this one up to the root says how to install it."""
    folders = [folder for folder in ancestors(start) if is_inside(folder, root)]
    # Examples and experiments lie in plain folders, which are not installed.
    is_loose = len(folders) > 1 and not any(map(is_package, folders))
    return any(
        os.path.isfile(os.path.join(folder, "setup.py"))
        or _NAMES_A_PACKAGE.search(text_of(os.path.join(folder, PYPROJECT)))
        for below, folder in zip([None, *folders], folders, strict=False)
        if not is_loose or below is None or os.path.basename(below) == "src"
    )
