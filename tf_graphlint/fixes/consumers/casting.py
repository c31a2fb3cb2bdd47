"""Bringing operands to the type that `analysis.values.promotion` chose for them."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import pending_of
from tf_graphlint.fixes.scopes.backend_neutral import ops_in_use
from tf_graphlint.fixes.scopes.node_parts import is_store
from tf_graphlint.fixes.scopes.surroundings import is_parameter, mentions, parent_of
from tf_graphlint.fixes.text.templates import Code, Rewrite, code, dtype_code


class Unwritten(Exception):
    """An operand needs a conversion, but has no code of its own to put it around."""


def wrapped(operand: Operand, template: str, *parts: Code | str) -> Rewrite:
    """`{0}` is the operand."""
    if operand.site is None:
        raise Unwritten
    return Rewrite(operand.site, code(template, operand.site, *parts))


def cast(operand: Operand, dtype: Code | str) -> Rewrite:
    if operand.site and isinstance(dtype, str) and (ops := ops_in_use(operand.site.source.tree)):
        return wrapped(operand, ops + ".cast({0}, {1})", f'"{dtype}"')
    return wrapped(operand, "{tf}.cast({0}, {1})", dtype_code(dtype) if isinstance(dtype, str) else dtype)


def to_type(operand: Operand, element: Element, wanted: Element) -> list[Rewrite]:
    """Casts a tensor. A host value is left to adopt the dtype of the tensors beside it."""
    if element.form != "tensor":
        return []
    if wanted.dtype:
        return [] if element.dtype == wanted.dtype else [cast(operand, wanted.dtype)]
    return [wrapped(operand, "{_to_float}({0})")] if wanted.floating and not element.is_floating else []


def all_to_type(operands: Iterable[Operand], wanted: Element) -> list[Rewrite]:
    return [
        rewrite for operand in operands for rewrite in to_type(operand, promotion.element_of(operand), wanted)
    ]


def as_size(operand: Operand) -> list[Rewrite]:
    """Data of 64 bits stops at the end of int32, so that too large a size stays one."""
    element, pending = promotion.element_of(operand), pending_of(operand.value)
    is_data = element.dtype == "int64" and element.form == "tensor" and (not pending or pending.is_data)
    if is_data and operand.site and not ops_in_use(operand.site.source.tree):
        # XLA cannot work a shape out through `tf.saturate_cast`.
        return [wrapped(operand, "{tf}.cast({tf}.clip_by_value({0}, -(2**31), 2**31 - 1), {tf}.int32)")]
    return to_type(operand, element, Element("int32"))


def dtype_of_real(real: Operand) -> Code | None:
    """Code for the dtype of a tensor that needs no fixing, without computing the tensor again."""
    element, site = promotion.element_of(real), real.site
    if element.dtype:
        return dtype_code(element.dtype)
    if site is None:
        return None
    if _is_plain(site.node):
        return code("{tf}.convert_to_tensor({0}).dtype" if _may_be_number(real) else "{0}.dtype", site.text)
    if element.same_dtype_as and site.holds(element.same_dtype_as.site):
        return code("{0}.dtype", element.same_dtype_as.site.text)
    return None


def _may_be_number(real: Operand) -> bool:
    """What is unpacked from a nest is only guessed to be a tensor, unless the code asks it for a member."""
    value, site = real.value, real.site
    if not (isinstance(value, Tensor) and site and isinstance(site.node, ast.Name)) or value.single:
        return False
    is_asked = any(
        syntax.owner_of(parent_of(each) or each.node) is each.node for each in mentions(site, site.text)
    )
    return not (is_asked or is_parameter(site, site.text))


def _is_plain(node: ast.AST) -> bool:
    """A name, an attribute, or an item of either by a constant."""
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Constant) and _is_plain(node.value)
    return bool(syntax.dotted(node))


def is_target(site: Site | None) -> bool:
    return site is not None and is_store(site.node)
