"""How far a unit follows calls into other files.

Every file is the root of a unit too, so its own faults are found there. Following a call adds only what
the arguments show. Past an allowance, a unit therefore follows just the calls that can show something.
"""

from __future__ import annotations

import re

from tf_graphlint.analysis.core.frame import Names
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import StaticOrDynamicShape, Tensor, Unranked, Value
from tf_graphlint.analysis.values.objects import Class, Dataset, Function, Instance, function_in
from tf_graphlint.analysis.values.partial_shapes import dynamic_dims
from tf_graphlint.analysis.values.queries import definite, leaves
from tf_graphlint.project import Project
from tf_graphlint.project.find_root import is_test

# In statements run in other files.
SCRIPT_ALLOWANCE = 1_500
MODULE_ALLOWANCE = 150
RESERVE = 4
"""Until this many allowances are spent, a layer is followed if it gets a tensor its contract omits."""

_ENTRY_POINT = re.compile(
    r"\.(?:function|map|filter|flat_map|interleave|scan|reduce|vectorized_map|compile|fit|evaluate|predict)\b"
    r"|_function\b|_on_batch|is_fully_defined|Dataset|tfds\.|bucket_by_|group_by_window|saved_model\.save"
)
_KERAS_HOOKS = ("__init__", "build", "call")


def is_script(project: Project, path: str) -> bool:
    """A program of its own, as opposed to a test or to a module of a package."""
    return not is_test(path) and not project.resolve_import(path, "__init__", 1)


def allowance_for(project: Project, root: str) -> int:
    return SCRIPT_ALLOWANCE if is_script(project, root) else MODULE_ALLOWANCE


def mentions_entry_point(function: Function) -> bool:
    found = function.node.__dict__.get("_mentions_entry_point")
    if found is None:
        _, start, end = function.site.span
        found = function.node.__dict__["_mentions_entry_point"] = bool(
            _ENTRY_POINT.search(function.source.text, start, end)
        )
    return bool(found)


def _has_dynamic_shape(value: Value) -> bool:
    if isinstance(value, Tensor):
        shape = value.shape
        if isinstance(shape, Unranked):
            return not shape.assumed
        return any(axis and not dim.is_assumed for axis, dim in dynamic_dims(shape).items())
    return False


def _shows_something(value: Value) -> bool:
    is_marked = isinstance(value, Tensor) and bool(value.pending or value.leaked)
    return is_marked or isinstance(value, (Dataset, StaticOrDynamicShape)) or function_in(value) is not None


def may_start_trace(function: Function, names: Names) -> bool:
    """Whether an eager call may trace something that the function's own unit cannot see."""
    given = (leaf for value in names.values() for leaf in leaves(value, depth=1))
    return mentions_entry_point(function) and any(map(_shows_something, given))


def may_defer(unit: Unit, made: Class, arguments: Arguments) -> bool:
    """Whether a constructor can wait until one of the attributes that it sets is needed."""
    if made.site.source.path == unit.root or unit.budget.foreign_steps < unit.budget.allowance:
        return False
    return not any(_shows_something(leaf) for operand in arguments for leaf in leaves(operand.value, depth=1))


def is_worth_following(unit: Unit, function: Function, names: Names, context: Context) -> bool:
    if function.source.path == unit.root or unit.budget.foreign_steps < unit.budget.allowance:
        return True
    receiver = next(iter(names.values()), None) if function.is_method else None
    made = receiver.type if isinstance(receiver, Instance) else receiver
    if isinstance(made, Class) and (
        made.site.source.path == unit.root or receiver is unit.calls.constructing
    ):
        return True
    given = [definite(leaf) for value in names.values() for leaf in leaves(value, depth=1)]
    if any(map(_shows_something, given)):
        return True
    if not context.traced:
        return mentions_entry_point(function)
    if isinstance(receiver, Instance) and receiver.role and function.name in _KERAS_HOOKS:
        return context.compiled or any(map(_has_dynamic_shape, given)) or _holds_function(receiver)
    return True


def _holds_function(layer: Instance) -> bool:
    """A layer's own unit knows none of the functions that it was given."""
    held = (function_in(leaf) for value in layer.names.values() for leaf in leaves(value, depth=1))
    return any(function and not function.is_method for function in held)
