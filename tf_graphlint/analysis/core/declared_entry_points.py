"""Wrapping a function, as `tf.function` does and as the entry points that the settings declare do."""

from __future__ import annotations

import os
from collections.abc import Iterable

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Function, Wrapper, WrapperKind, function_in


def wrap(
    call: Invocation, kind: WrapperKind, function: Value | None, options: Arguments, site: Site
) -> Wrapper:
    wrapper = Wrapper(
        kind, function, options, site, python_branch_start=call.unit.timeline.python_branch_start
    )
    if function and kind == "function" and site.source.path == call.unit.root:
        call.unit.definitions.wrappers.append((wrapper, call.context))
    return wrapper


def _dotted_path(function: Function) -> str:
    module = os.path.splitext(function.source.path)[0].removesuffix(f"{os.sep}__init__").replace(os.sep, ".")
    owner = f".{function.owner.name}" if function.owner and function.is_method else ""
    return f"{module}{owner}.{function.name}"


def as_declared(call: Invocation, callee: Function | str) -> Wrapper | None:
    """What a decorator or runner gives if the settings declare it to trace, or to run eagerly."""
    settings = call.frame.unit.project.settings
    if not (settings.traced_entry_points or settings.eager_entry_points):
        return None
    by_kind: dict[WrapperKind, Iterable[str]] = {
        "function": settings.traced_entry_points,
        "eager": settings.eager_entry_points,
    }
    for kind, declared in by_kind.items():
        for name in declared:
            if f".{callee if isinstance(callee, str) else _dotted_path(callee)}".endswith(f".{name}"):
                function = next((o.value for o in call.arguments if function_in(o.value)), None)
                return wrap(call, kind, function, Arguments(), call.site)
    return None
