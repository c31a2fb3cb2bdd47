"""Code that is not at fault, but gets a tensor in place of a host value once a fix is applied."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from tf_graphlint.analysis.facts import (
    Attribute,
    Call,
    Condition,
    Escape,
    Fact,
    Iteration,
    Operation,
    Subscript,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Const, DynamicDim, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    map_leaves,
    pending_of,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes.api import REWRITERS, FixSite, SiteFix
from tf_graphlint.fixes.consumers import casting, op_arguments, operators
from tf_graphlint.fixes.consumers.loop_limits import leaves_a_loop
from tf_graphlint.knowledge import dtypes

_UNCHANGED = SiteFix()
_CONVERTED_BY_AUTOGRAPH = ("builtins.int", "builtins.float", "builtins.range", "builtins.len")


def adapt_all(uses: list[Fact]) -> set[SiteFix | None]:
    """Adapts one site in each of its contexts. A dtype that differs between them is treated as unknown."""
    adapted = {adapt(use) for use in uses}
    if None in adapted or len({fix.rewrites for fix in adapted if fix}) < 2:
        return adapted
    dtypes_at: dict[Site | None, set[str | None]] = defaultdict(set)
    for item in (item for use in uses for operand in use.operands for item in promotion.items_in(operand)):
        dtypes_at[item.site].add(dtype_of(item.value))

    def without_dtype(operand: Operand) -> Operand:
        found = [dtypes_at[item.site] for item in promotion.items_in(operand)]
        if all(len(each) == 1 for each in found):
            return operand
        element = promotion.Element(floating=all(each <= dtypes.FLOATS for each in found))
        value = map_leaves(operand.value, lambda leaf: element.on(leaf) if isinstance(leaf, Tensor) else leaf)
        return Operand(value, operand.site)

    return {adapt(_with_operands(use, without_dtype)) for use in uses}


def _with_operands(use: Fact, change: Callable[[Operand], Operand]) -> Fact:
    changed = copy.copy(use)
    if isinstance(changed, Operation):
        changed.left, changed.right = change(changed.left), changed.right and change(changed.right)
    elif isinstance(changed, Call):
        given = changed.arguments
        keywords = {name: change(operand) for name, operand in given.keywords.items()}
        changed.arguments = replace(given, positional=list(map(change, given.positional)), keywords=keywords)
    return changed


def adapt(use: Fact) -> SiteFix | None:
    """What a consumer needs so that it computes the same from a tensor. None if that cannot be had."""
    try:
        match use:
            case Operation():
                return operators.adapt(use)
            case Call():
                return _call(use)
            case Condition():
                return _condition(use)
            case Iteration():
                return _UNCHANGED if use.context.converted and use.construct == "for" else None
            case Escape():
                return _escape(use)
            case Attribute():
                return _attribute(use)
            case Subscript():
                return _subscript(use)
    except casting.Unwritten:
        return None
    return None


def _call(call: Call) -> SiteFix | None:
    if call.callee == "tensor.set_shape" and not call.first_tensor(call.arguments):
        return _UNCHANGED
    # AutoGraph's `int` and `float` are plain casts to 32 bits.
    is_kept = call.method in ("range", "len") or dtype_of(call.result) == "float32"
    if call.callee in _CONVERTED_BY_AUTOGRAPH and call.context.converted and is_kept:
        return _converted_builtin(call)
    if call.callee.startswith(("builtins.", "np.", "math.")):
        # Functions such as `round` and `np.flip` accept a tensor but then give another result.
        fix_site = FixSite([call], lambda site: [])
        if fix := next(
            filter(None, (rewriter(fix_site) for rewriter in REWRITERS.get(call.callee, ()))), None
        ):
            return fix
    return op_arguments.adapt(call)


def _converted_builtin(call: Call) -> SiteFix | None:
    if call.method == "range" and len(call.operands) == 1:
        return SiteFix(tuple(casting.as_size(call.operands[0])))
    if call.method == "range":
        return SiteFix(tuple(casting.all_to_type(call.arguments, promotion.Element("int32"))))
    shape = shape_of(call.arguments.first)
    if call.method == "len" and not (isinstance(shape, tuple) and shape and isinstance(shape[0], int)):
        return SiteFix(caveats=(f"{call.site.quoted} is taken to be known while tracing",))
    return _UNCHANGED


def _condition(condition: Condition) -> SiteFix | None:
    """A graph takes only a boolean for a condition."""
    if not condition.context.converted or leaves_a_loop(condition.site):
        return None
    dtype = promotion.element_of(condition.subject).dtype
    if dtype == "bool":
        return _UNCHANGED
    if dtype == "string" or condition.construct not in ("if", "while", "not"):
        return None
    return SiteFix((casting.cast(condition.subject, "bool"),))


def _escape(escape: Escape) -> SiteFix | None:
    if escape.construct != "returned":
        return None
    element = promotion.element_of(escape.subject)
    if replaced_kind(escape.subject.value) == "object":
        return None
    if element.number == "float" and element.dtype == "float64":
        return SiteFix(caveats=("a Python `float` that TensorFlow took as float32 is returned as float64",))
    # What follows a dataset is checked against the dtypes of its elements.
    is_element = escape.context.trace is not None and escape.context.trace.kind == "dataset"
    if is_element and element.number == "int" and element.dtype == "int64":
        return SiteFix(caveats=("a Python `int` that TensorFlow took as int32 is returned as int64",))
    return _UNCHANGED


def _attribute(attribute: Attribute) -> SiteFix | None:
    if replaced_kind(attribute.receiver.value) != "array":
        return None
    if attribute.name == "dtype":
        return SiteFix(caveats=(f"{attribute.site.quoted} becomes a dtype of TensorFlow",))
    shape = shape_of(attribute.receiver.value)
    if attribute.name != "shape":
        return None
    if isinstance(shape, tuple) and all(isinstance(dim, int | DynamicDim) for dim in shape):
        return _UNCHANGED
    return SiteFix(caveats=(f"{attribute.site.quoted} is taken to be known while tracing",))


def _subscript(subscript: Subscript) -> SiteFix | None:
    container = pending_of(subscript.container.value)
    if subscript.stored or (container and container.kind not in ("array", "list")):
        return None
    if not isinstance(definite(subscript.container.value), Tensor):
        return None
    if any(isinstance(definite(index.value), Sequence) for index in subscript.indices):
        return None
    tensors = [index for index in subscript.indices if promotion.element_of(index).form == "tensor"]
    found = {promotion.element_of(index).dtype for index in tensors}
    if found == {"bool"} and len(subscript.indices) == 1:
        return _UNCHANGED
    caveats = []
    for index in (index for index in subscript.indices if index not in subscript.bounds):
        element, shape = promotion.element_of(index), shape_of(index.value)
        is_new_axis_or_ellipsis = isinstance(index.value, Const) and index.value.value in (None, ...)
        if element.number or shape == () or is_new_axis_or_ellipsis:
            continue
        if shape is not None or element.dtype == "bool" or element.form == "host":
            return None
        if element.form == "tensor":
            caveats.append(f"{index.quoted} is taken to be one number")
    # The indices of one subscript are stacked, so they need one dtype.
    is_short = found <= dtypes.IN_INT32
    casts = casting.all_to_type(tensors, promotion.Element("int32" if is_short else "int64"))
    return SiteFix(tuple(casts), caveats=tuple(caveats))
