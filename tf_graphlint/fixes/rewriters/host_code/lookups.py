"""Dictionaries that are keyed by a tensor, and searches with `in` and `index`."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis.facts import Call, Fact, Operation, Subscript
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Const, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.queries import definite, dtype_of, leaves, pending_of, python_type, shape_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.rewriters.host_code.re2 import escaped, is_text, raw
from tf_graphlint.fixes.rewriters.shapes.indexing import are_functions, choice_of_function, is_table
from tf_graphlint.fixes.scopes.node_parts import literal_of
from tf_graphlint.fixes.text.templates import code, joined


def _comparable(key: SiteValues, keys: list[Value]) -> bool:
    """Whether the key is a scalar, and the others are all strings or all numbers, as it is."""
    types = {python_type(value) for value in keys}
    allowed = [{"str", "bytes"}] * (key.dtype in ("string", None))
    allowed += [{"int", "float", "bool"}] * (key.dtype != "string")
    return shape_of(key.value) in ((), None) and any(types <= kinds for kinds in allowed)


def _keys(container: Value) -> list[Value] | None:
    if isinstance(container, Mapping):
        return [Const(key) for key in container.entries] if container.entries or container.rest else None
    return list(leaves(container, depth=1)) or None if isinstance(container, Sequence) else None


def _caveats(fix_site: FixSite[Any], key: SiteValues) -> tuple[str, ...]:
    return (f"XLA does not check that {key.site.quoted} is there",) * devices.may_be_compiled(fix_site.facts)


def _operands(fix_site: FixSite[Fact]) -> tuple[Operand | None, Operand | None, Operand | None]:
    fact = fix_site.fact
    if isinstance(fact, Subscript) and not fact.stored and len(fact.indices) == 1:
        return fact.container, fact.indices[0], None
    if isinstance(fact, Call) and fact.callee == "dict.get" and fix_site.bind("key default"):
        default = fact.arguments.operand(1)
        return (fact.receiver, fact.arguments.operand(0), default) if default else (None, None, None)
    return None, None, None


@fixes("tensor-as-key", exact_for="any key, outside XLA")
def _look_up(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`table[key]` and `table.get(key, default)` compare the key with all keys, and gather the value.

    The values are numbers, strings or rows of one dtype. Unlike a hash table, this can be compiled and saved.
    Unsafe where XLA may run, which drops the check for a missing key.
    """
    table, key, default = map(fix_site.values_of, _operands(fix_site))
    if not (table and key) or fix_site.fact.context.caught:
        return None
    for mapping in table.values:
        if not isinstance(mapping, Mapping) or (keys := _keys(mapping)) is None:
            return None
        values = [
            *mapping.entries.values(),
            *filter(None, [mapping.rest, default.value if default else None]),
        ]
        if not (_comparable(key, keys) and is_table(Sequence("list", values))):
            return None
    arguments = joined([argument.site for argument in (table, key, default) if argument])
    new = code("{_look_up}({0})", arguments)
    return replacing(fix_site.site, new, "look it up with TensorFlow ops", *_caveats(fix_site, key))


@fixes("list.index", exact_for="any key, outside XLA")
def _index(fix_site: FixSite[Call]) -> SiteFix | None:
    """`names.index(key)` compares the key with all items, which are strings or numbers."""
    given, items = fix_site.bind("value"), fix_site.values_of(fix_site.fact.receiver)
    if not (given and items) or fix_site.fact.context.caught:
        return None
    if not all((keys := _keys(value)) and _comparable(given["value"], keys) for value in items.values):
        return None
    new = code("{_position}({0}, {1})", items.site, given["value"].site)
    return replacing(fix_site.site, new, "search it with TensorFlow ops", *_caveats(fix_site, given["value"]))


@fixes(
    "tensor-as-key", "tensor-condition", "tensor-iteration", "python-cast", exact_for="a string or a number"
)
def _membership(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`in` becomes `tf.reduce_any` of a comparison, or a regular expression where it searches a string."""
    operation, node = fix_site.fact, fix_site.site.node
    if not (isinstance(operation, Operation) and isinstance(node, ast.Compare) and len(node.ops) == 1):
        return None
    item, container = fix_site.values_of(operation.left), fix_site.values_of(operation.right)
    if not (item and container) or operation.operator not in (ast.In, ast.NotIn):
        return None
    searched = container.value
    if is_text(searched) and (is_text(item.value) or item.dtype is None):
        literal = literal_of(item.site.node)
        new = (
            code(
                "{tf}.strings.regex_full_match({0}, {1})", container.site, raw(f"(?s).*{escaped(literal)}.*")
            )
            if isinstance(literal, str)
            else code("{_contains}({0}, {1})", container.site, item.site)
        )
    elif isinstance(searched, Tensor):
        if not (searched.rank and _fits(item.value, searched.dtype)):
            return None
        new = code("{tf}.reduce_any({tf}.equal({0}, {1}))", container.site, item.site)
    else:
        keys = [_keys(value) for value in container.values]
        if not all(found is not None and _comparable(item, found) for found in keys):
            return None
        is_listed = isinstance(searched, Sequence) and searched.kind in ("list", "tuple")
        is_plain = is_listed and all(
            _fits(key, dtype_of(item.value)) for found in keys for key in found or ()
        )
        test = "{tf}.equal({1}, {0})" if is_plain else "{_matches}({0}, {1})"
        new = code("{tf}.reduce_any({0})", code(test, container.site, item.site))
    new = code("{tf}.logical_not({0})", new) if operation.operator is ast.NotIn else new
    return replacing(fix_site.site, new, "compare with TensorFlow ops")


def _fits(value: Value, dtype: str | None) -> bool:
    """Whether a scalar can be compared with a tensor of this dtype as it is."""
    value = definite(value)
    if isinstance(value, Tensor) or pending_of(value):
        return dtype is not None and dtype_of(value) == dtype and shape_of(value) == ()
    kind = python_type(value)
    if kind == "int":
        return dtype in ("int32", "int64", "float32", "float64")
    return (
        dtype == "string" if kind in ("str", "bytes") else kind == "float" and dtype in ("float32", "float64")
    )


@fixes("tensor-as-key")
def _function_by_key(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`functions[key](x)` becomes `tf.switch_case` over the dictionary's functions.

    Unsafe: they are taken to return the same dtypes.
    """
    table, key, default = map(fix_site.values_of, _operands(fix_site))
    if not (table and key) or default or not isinstance(mapping := table.value, Mapping) or mapping.rest:
        return None
    if not (
        are_functions(Sequence("list", [*mapping.entries.values()]))
        and _comparable(key, _keys(mapping) or [])
    ):
        return None
    index = code("{_position}({0}, {1})", table.site, key.site)
    return choice_of_function(fix_site, code("list({0:atom}.values())", table.site), index)
