"""Trying the rows of a table on a call."""

from __future__ import annotations

import ast
import re
import string
from collections.abc import Iterable
from functools import reduce

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.syntax import is_spread
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    NoneDimValue,
    Shape,
    StaticShape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import fingerprint, join_shapes
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import definite, is_picture, replaced_kind, shape_of, tuple_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.api import FixSite, SiteFix, is_compiled
from tf_graphlint.fixes.consumers.casting import Unwritten
from tf_graphlint.fixes.questions import UNDECLARED
from tf_graphlint.fixes.tables.argument_kinds import ARGUMENT_KINDS, ConvertedArguments, Refused, Unsettled
from tf_graphlint.fixes.tables.row import Argument, Given, Row
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, listed
from tf_graphlint.knowledge import dtypes

_SPREAD_SIZES = ("reshape", "transpose")
_FIRST_CALL = re.compile(r"\{(\w+)\}([\w.]*)\(")


def first_fix(rows: Iterable[Row], fix_site: FixSite[Call]) -> SiteFix | None:
    return next(filter(None, (fix_by(row, fix_site) for row in rows)), None)


def fix_by(row: Row, fix_site: FixSite[Call]) -> SiteFix | None:
    call, given = fix_site.fact, _bind(row, fix_site)
    if given is None or not all(when.holds(given, call) for when in row.when):
        return None
    if not row.xla and is_compiled(fix_site):
        return None
    try:
        try:
            template, converted = row.template, _convert_arguments(row, given, at_run_time=False)
        except Unsettled:
            if row.at_run_time is None:
                return None
            template, converted = row.at_run_time, _convert_arguments(row, given, at_run_time=True)
        _check_each_caller(row, given, converted.element or Element())
        caveats = _dtype_caveats(row, converted.element or Element(), fix_site)
        # This refuses a call that lacks an argument, which the limits may then count on.
        new = _filled(template, converted.parts)
        caveats += _beyond_limits(row, given, fix_site)
    except (Refused, Unwritten):
        return None
    return SiteFix((*converted.rewrites, Rewrite(fix_site.site, new)), _message_for(template), tuple(caveats))


def _message_for(template: str) -> str:
    called = [(name, rest) for name, rest in _FIRST_CALL.findall(template) if name in ("tf", "tnp")]
    if template in ("{a}", "{x}"):
        return "keep it a tensor"
    if template.startswith("{_") or not called:
        return "compute it with TensorFlow ops"
    name, rest = next((pair for pair in called if pair[1] != ".cast"), called[0])
    return f"use `{'tf.experimental.numpy' if name == 'tnp' else name}{rest}`"


def _bind(row: Row, fix_site: FixSite[Call]) -> Given | None:
    call, node = fix_site.fact, fix_site.site.node
    if not (call.direct and isinstance(node, ast.Call)):
        return None
    if is_spread(node):
        return None
    positional = [_argument(fix_site, operand) for operand in call.arguments.positional]
    if call.receiver:
        if call.method in _SPREAD_SIZES and len(positional) > 1:
            positional = [_gathered(positional)]
        positional.insert(0, _argument(fix_site, call.receiver))
    keywords = {name: _argument(fix_site, operand) for name, operand in call.arguments.keywords.items()}
    given = row.function.bind(positional, keywords)
    if len(positional) > len(row.function.positional) or not given.keys() <= row.function.defaults.keys():
        return None
    bound = {name: argument for name, argument in given.items() if argument and argument.fixed != NONE}
    for name in given.keys() - bound.keys():
        # None is not the default where the row has to spell one out.
        has_default = name != "dtype" and row.function.defaults[name]
        if given[name] is None or has_default:
            return None
    return bound if bound.keys() <= {parameter.name for parameter in row.parameters} else None


def _is_plain(operand: Operand) -> bool:
    value = definite(operand.value)
    if isinstance(value, Tensor) and not is_picture(value):
        return value.kind not in ("sparse", "ragged") and replaced_kind(value) != "object"
    return True


def _argument(fix_site: FixSite[Call], operand: Operand) -> Argument | None:
    seen, items = fix_site.values_of(operand), tuple(promotion.items_in(operand))
    if seen is None or not all(map(_is_plain, items)):
        return None
    if isinstance(seen.value, Sequence) and seen.value.kind in ("iterator", "set"):
        return None  # No op converts these.
    elements = [promotion.element_of(Operand(value, operand.site)) for value in seen.values]
    is_steady = len({element._replace(same_dtype_as=None) for element in elements}) == 1
    element = elements[0]
    if len({(each.dtype, each.is_floating, each.number) for each in elements}) > 1:
        element = Element(floating=all(each.is_floating for each in elements), form=element.form)
    if any(each.form == "tensor" for each in elements):
        element = element._replace(form="tensor")
    is_fixed = len({fingerprint(value) for value in seen.values}) == 1
    shape = reduce(join_shapes, map(_shape, seen.values))
    # `definite` drops None, which an argument that is sometimes left out may well be.
    fixed = operand.value if is_fixed else UNKNOWN
    return Argument(
        operand, items, seen.site, element, shape, is_steady, fixed, frozenset(e.dtype for e in elements)
    )


def _shape(value: Value) -> StaticShape:
    if isinstance(value, NoneDimValue | Shape):
        return () if isinstance(value, NoneDimValue) else (None,)
    shape = shape_of(value)
    return shape if isinstance(shape, tuple) else None


def _gathered(arguments: list[Argument | None]) -> Argument | None:
    """The sizes of `x.reshape(2, -1)` as one list."""
    found = [argument for argument in arguments if argument]
    if len(found) < len(arguments):
        return None
    operand = Operand(tuple_of(*(argument.operand.value for argument in found)))
    part = listed([argument.part for argument in found])
    items = tuple(argument.operand for argument in found)
    fixed = tuple_of(*(argument.fixed for argument in found))
    return Argument(operand, items, part, promotion.element_of(operand), (len(found),), True, fixed)


def _convert_arguments(row: Row, given: Given, *, at_run_time: bool) -> ConvertedArguments:
    converted = ConvertedArguments(has_fallback=row.at_run_time is not None)
    by_kind: dict[str, Given] = {}
    for name, argument_kind, default in row.parameters:
        if name in row.choices and name in given:
            if given[name].constant not in row.choices[name]:
                raise Refused
            converted.parts[name] = Code(row.choices[name][given[name].constant])
        elif name in given:
            is_option = argument_kind in ("python", "dtype", "int", "shape", "truth")
            loose = "loose parts" if argument_kind == "parts" else "any"
            by_kind.setdefault(argument_kind if is_option or not at_run_time else loose, {})[name] = given[
                name
            ]
        elif default:
            converted.parts[name] = Code(f"{{tf}}.{default}" if argument_kind == "dtype" else default)
    for argument_kind, arguments in by_kind.items():
        ARGUMENT_KINDS[argument_kind](converted, arguments)
    return converted


def _check_each_caller(row: Row, given: Given, element: Element) -> None:
    """Where callers differ and nothing casts, the op gets the dtype of each."""
    differing = (argument.dtypes for argument in given.values() if len(argument.dtypes) > 1)
    if not (element.dtype or element.floating) and not all(map(row.unsupported_dtypes.isdisjoint, differing)):
        raise Refused


def _dtype_caveats(row: Row, element: Element, fix_site: FixSite[Call]) -> list[str]:
    if element.dtype in row.unsupported_dtypes or (element.dtype == "string" and row.unsupported_dtypes):
        raise Refused
    subject = fix_site.fact.operands[0].quoted
    if row.inexact and not element.is_floating:
        contexts = [fact.context for fact in fix_site.facts]
        if not any(context.compiled or context.exported or context.differentiated for context in contexts):
            raise Refused
        return [row.inexact]
    if (
        element.dtype is None
        and not element.floating
        and not row.unsupported_dtypes.isdisjoint({"uint8", "int8"})
    ):
        kind = "unsigned" if row.unsupported_dtypes.isdisjoint(dtypes.SIGNED) else "small"
        return [f"{subject} is taken not to hold {kind} integers"]
    if element.dtype is None and not element.floating and "bool" in row.unsupported_dtypes:
        return [f"{subject} is taken not to hold booleans"]
    return []


def _beyond_limits(row: Row, given: Given, fix_site: FixSite[Call]) -> list[str]:
    calls = [call for call in fix_site.facts if call.context.traced]
    if row.exact is None:
        return [UNDECLARED]
    found = [limit.difference for limit in row.exact if not limit.holds(given, calls)]
    return found if row.xla else [*found, *devices.without_xla(calls)]


def _filled(template: str, parts: dict[str, Part]) -> Code:
    pieces, ordered = [], list[Part]()
    for literal, name, style, _ in string.Formatter().parse(template):
        pieces.append(literal)
        if name is None:
            continue
        if name in ("tf", "tnp", "np") or name.startswith("_"):
            pieces.append(f"{{{name}}}")
        elif name in parts:
            field = f"{{{len(ordered)}{':atom' if style == 'atom' else ''}}}"
            keyword = name if style == "kw" else (style or "").removeprefix("kw ")
            pieces.append(f", {keyword}={field}" if (style or "").startswith("kw") else field)
            ordered.append(parts[name])
        elif not (style or "").startswith("kw"):
            raise Refused
    return Code("".join(pieces), tuple(ordered))
