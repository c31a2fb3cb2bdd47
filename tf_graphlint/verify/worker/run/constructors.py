"""Try a change in `__init__` on objects that the command has built already.

The watched call of the constructor is made again on a blank object, once for each version. The attributes
that the change sets are then lent to the live object, which keeps its weights and all else.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from ..errors import describe
from ..protocol import CannotRun
from .arguments import function_of, split
from .calls import Call
from .messages import key_of
from .versions import Text, Version
from .watcher import Sightings


class Constructors:
    def __init__(self, first: Version, second: Version, seen: Mapping[str, Sightings]) -> None:
        self._calls: list[tuple[Call, set[str]]] = []
        self._untried: dict[str, str] = {}
        for path in first.files.keys() | second.files.keys():
            running = (first.files.get(path) or second.files[path])[0]
            texts = [
                version.files[path][1] if path in version.files else running for version in (first, second)
            ]
            for name in running.definitions:
                owner, _, method = name.rpartition(".")
                if owner and method in ("__init__", "build") and (changed := _changed(name, *texts)):
                    attributes = {_attribute(statement) for statement in changed}
                    sightings = seen.get(key_of(path, name))
                    if sightings and "" not in attributes:
                        self._calls += [(group[0], attributes) for group in sightings.groups]
                    else:
                        self._untried[key_of(path, owner)] = name

    def gaps_in(self, path: str, function: str) -> list[str]:
        name = self._untried.get(key_of(path, function.rpartition(".")[0]))
        return [f"the change in `{name}` cannot be made on the command's objects"] if name else []

    def apply(self, version: Version, functions: list[Any], within: list[Any]) -> None:
        """To those of the objects that are `within` reach. The caller's snapshot takes it back."""
        reachable = set(map(id, within))
        for call, attributes in self._calls:
            constructor = version.counterpart(function_of(call, functions))
            (live, *args), kwargs = split(call, constructor)
            if id(live) in reachable:
                kind: Any = type(live)
                blank = kind.__new__(kind)
                try:
                    constructor(blank, *args, **kwargs)
                except Exception as error:
                    raise CannotRun(f"its constructor cannot be called again: {describe(error)}") from error
                live.__dict__.update({name: vars(blank)[name] for name in attributes & vars(blank).keys()})


def _changed(name: str, *texts: Text) -> list[ast.stmt]:
    """The simple statements and the conditions that only one text has."""
    sides = [
        {_own_text(n): n for node in text.of(name) for n in ast.walk(node) if isinstance(n, ast.stmt)}
        for text in texts
    ]
    return [side[key] for side in sides for key in side if not all(key in other for other in sides)]


def _own_text(statement: ast.stmt) -> str:
    return str([ast.dump(part) for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt)])


def _attribute(statement: ast.stmt) -> str:
    """The `x` of `self.x = ...`, and empty for any other statement."""
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    target = targets[0]
    is_own = len(targets) == 1 and isinstance(target, ast.Attribute) and ast.unparse(target.value) == "self"
    return target.attr if is_own else ""  # type: ignore[union-attr]
