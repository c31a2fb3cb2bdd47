"""The variables that go into a functional model beside its Keras tensors, so that no layer holds them."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Capture, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping
from tf_graphlint.analysis.values.queries import leaves


def variable_made_at(value: Value | None) -> Site | None:
    """None for a variable that was only seen as an attribute of a layer, such as its `kernel`."""
    origin = value.origin if isinstance(value, Tensor) and value.kind == "variable" else None
    return origin.site if origin and isinstance(origin.site.node, ast.Call) else None


def captures_of(values: Iterable[Value], used: Site | None = None) -> tuple[Capture, ...]:
    """Those of the Keras tensors among the values. With `used`, the variables among them too."""
    found: dict[Capture, None] = {}
    for value in values:
        for part in value.entries.values() if isinstance(value, Mapping) else [value]:
            for leaf in leaves(part):
                if used and (made := variable_made_at(leaf)):
                    found[Capture(made, used)] = None
                elif type(leaf) is Tensor and leaf.captures:
                    found |= dict.fromkeys(leaf.captures)
    return tuple(found)
