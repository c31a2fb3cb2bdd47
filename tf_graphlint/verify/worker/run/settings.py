"""The Python numbers that watched functions name, and that change between calls. A graph would keep one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from .calls import Call

_DEEPEST = 2


class Setting(NamedTuple):
    holder: dict[str, Any]
    """The namespace of a module or an object."""
    name: str
    values: list[Any]
    """The first that was seen, and the latest other one."""


class Settings:
    def __init__(self) -> None:
        self._known: dict[tuple[int, str], Setting] = {}

    @property
    def changed(self) -> list[Setting]:
        return [setting for setting in self._known.values() if len(setting.values) > 1]

    def note(self, call: Call) -> None:
        names = call.code.co_names
        objects = [*call.arguments.values(), *call.cells.values()]
        for holder in [call.namespace, *filter(None, map(_namespace, objects))]:
            for owner, name in _numbers_in(holder, names, _DEEPEST):
                values = self._known.setdefault((id(owner), name), Setting(owner, name, [owner[name]])).values
                if owner[name] != values[0]:
                    values[1:] = [owner[name]]


def _numbers_in(holder: dict[str, Any], names: tuple[str, ...], depth: int) -> Iterator[tuple[Any, str]]:
    for name in names:
        value = holder.get(name)
        if issubclass(type(value), (int, float)):
            yield holder, name
        elif depth and (inner := _namespace(value)):
            yield from _numbers_in(inner, names, depth - 1)


def _namespace(value: Any) -> dict[str, Any] | None:
    """It runs none of the object's own code, which may load a module or compute something."""
    with contextlib.suppress(AttributeError, TypeError):
        found = object.__getattribute__(value, "__dict__")
        return found if type(found) is dict else None
    return None
