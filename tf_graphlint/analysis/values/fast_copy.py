"""`dataclasses.replace` at several times its speed, for the classes that are copied at every step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

Data = TypeVar("Data")


def copier(kind: type[Data]) -> Callable[[Data, dict[str, Any]], Data]:
    """The class must have slots, so that a misspelt field is an error, and must not be frozen."""
    values_of = attrgetter(*(field.name for field in fields(kind)))  # type: ignore[arg-type]

    def changed_copy(original: Data, changes: dict[str, Any]) -> Data:
        copy = kind(*values_of(original))
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy

    return changed_copy
