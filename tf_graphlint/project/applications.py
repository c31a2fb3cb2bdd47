"""Telling an application, which holds all the callers of its code, from a library, which does not."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from tf_graphlint.project.find_root import ancestors, is_inside, is_package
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


class Habits(NamedTuple):
    tracing: Tracing
    called: frozenset[str]


def habits_in(texts: Iterable[str]) -> Habits:
    code = _COMMENT.sub("", "\n".join(texts))
    if _TURNS_TRACING_OFF.search(code):
        return Habits(Tracing.NONE, frozenset())
    by_hand = Tracing.FUNCTION if "tf.function" in code else Tracing.NONE
    tracing = Tracing.FIT if _RUNS_KERAS_LOOP.search(code) else by_hand
    return Habits(tracing, frozenset(_CONSTRUCTION.findall(code)))


def is_packaged(start: str, root: str, text_of: Callable[[str], str]) -> bool:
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


def has_training_script(files: Iterable[str], text_of: Callable[[str], str]) -> bool:
    """The modules of a package are no evidence, since an installed library has those too."""
    scripts = (path for path in sorted(files) if not is_package(os.path.dirname(path)))
    return any(_TRAINS.search(text_of(path)) for path in scripts)
