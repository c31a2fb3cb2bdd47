"""What an eager call does to its arguments: to arrays, lists and dictionaries, in place."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from . import variables
from .inputs import Form
from .protocol import CannotRun
from .results import Captured, Difference, capture, compare
from .subject import Subject, functions_run_eagerly
from .tolerances import Tolerance

Changes = dict[str, Captured]
"""What each argument that changed holds after the call."""


def changes_by(subject: Subject, tensors: Sequence[Any], form: Form) -> Changes:
    # The first set stays as it was, to compare with.
    (args, kwargs), untouched = (subject.arguments.in_form(tensors, form) for _ in range(2))
    with functions_run_eagerly(True):
        capture(subject.function(*args, **kwargs))
    before, found = subject.arguments.by_name(*untouched), {}
    for name, value in subject.arguments.by_name(args, kwargs).items():
        with contextlib.suppress(CannotRun):  # It is an object that cannot be compared.
            old, new = (capture(_plain(each), f"after the call, {name}") for each in (before[name], value))
            if old.outline != new.outline or not all(map(variables.same, old.leaves, new.leaves)):
                found[name] = new
    return found


def _plain(value: Any) -> Any:
    """Reading an iterator or a dataset would use it up, or take long."""
    return value if isinstance(value, (dict, list, tuple)) or hasattr(value, "__array__") else None


def compare_changes(expected: Changes, actual: Changes, tolerance: Tolerance | None) -> None:
    """Without a tolerance, as for a random function, only which arguments change. Raises `Difference`."""
    if names := expected.keys() - actual.keys():
        raise Difference(f"the reference changes {min(names)} in place, and the rewrite does not")
    if names := actual.keys() - expected.keys():
        raise Difference(f"the rewrite changes {min(names)} in place, and the reference does not")
    if tolerance:
        for name, changed in expected.items():
            compare(changed, actual[name], tolerance)
