"""The dtype in which values meet, by NumPy's rules. The interpreter and the fixes ask here, and so agree.

Where a dtype is not known, it may still be known to be floating, or to be that of another expression.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import reduce
from typing import Literal, NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Array, NoneDimValue, SameDTypeAs, Shape, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite, integer, leaves, pending_of, python_type, shape_of
from tf_graphlint.knowledge import dtypes, numerics

Form = Literal["tensor", "host", "scalar", "unknown"]
"""A `host` value and a NumPy `scalar` adopt the dtype of a tensor that they meet."""
NUMBERS = ("bool", "int", "float")


class Element(NamedTuple):
    """What is known of the type of a value's elements."""

    dtype: str | None = None
    floating: bool = False
    same_dtype_as: SameDTypeAs | None = None
    number: str | None = None
    """Its type, if it is a Python number or replaces one. Such a number adapts to any array."""
    form: Form = "tensor"

    @property
    def is_floating(self) -> bool:
        return self.floating or self.dtype in dtypes.FLOATS | dtypes.COMPLEX

    def as_float(self) -> Element:
        """Integers become float64, as in a division."""
        if self.is_floating:
            return self
        return self._replace(dtype=self.dtype and "float64", floating=True)

    def as_small_float(self) -> Element:
        """Integers become the smallest floats that hold them, as in `np.sqrt`."""
        return Element(dtypes.floating(self.dtype), form=self.form) if self.dtype else self.as_float()

    def widened(self) -> Element:
        """Integers get 64 bits, as in a sum."""
        if self.is_floating:
            return self
        return Element(
            self.dtype and ("uint64" if self.dtype in dtypes.UNSIGNED else "int64"), form=self.form
        )

    def as_long(self) -> Element:
        return self if self.is_floating else Element(self.dtype and "int64", form=self.form)

    def shares_dtype(self, other: Element) -> bool:
        if self.dtype or other.dtype:
            return self.dtype == other.dtype
        return (
            bool(self.same_dtype_as)
            and self.same_dtype_as == other.same_dtype_as
            and self.floating == other.floating
        )

    def on(self, tensor: Tensor) -> Tensor:
        if self.dtype:
            return tensor.but(dtype=self.dtype, floating=False, same_dtype_as=None)
        return tensor.but(dtype=None, floating=self.floating, same_dtype_as=self.same_dtype_as)


def like_of(tensor: Tensor, operand: Operand) -> SameDTypeAs | None:
    if tensor.same_dtype_as or tensor.dtype or operand.site is None or not syntax.dotted(operand.site.node):
        return tensor.same_dtype_as
    return SameDTypeAs(operand.site, tensor)


def element_of(operand: Operand) -> Element:
    """That of a list is the one to which its items are promoted."""
    value = definite(operand.value)
    if isinstance(value, Tensor):
        number = value.pending.kind if value.pending and value.pending.kind in NUMBERS else None
        return Element(value.dtype, value.floating, like_of(value, operand), number)
    if isinstance(value, NoneDimValue):
        return Element("int32", number="int")
    if isinstance(value, Array):
        return Element(value.dtype, form="scalar" if value.shape == () else "host")
    if isinstance(value, (Sequence, Shape)):
        return meet(elements_in(operand) or [Element(form="host")]).element
    kind = python_type(value) or ""
    if kind in dtypes.IN_NUMPY:
        return Element(dtypes.IN_NUMPY[kind], number=kind if kind in NUMBERS else None, form="host")
    return Element(form="unknown")


def elements_in(operand: Operand) -> list[Element]:
    """Those of the leaves of a list. In an array made of it, Python's own numbers have 64 bits."""
    elements = (element_of(item) for item in items_in(operand))
    return [element if element.form == "tensor" else element._replace(number=None) for element in elements]


def items_in(operand: Operand) -> Iterator[Operand]:
    """The leaves of nested lists, each with its code where the list is written out."""
    value, site = definite(operand.value), operand.site
    written = site.node.elts if site and isinstance(site.node, (ast.List, ast.Tuple)) else None
    items = value.items if isinstance(value, Sequence) else None
    if site and written and items and not any(isinstance(node, ast.Starred) for node in written):
        for item, node in zip(items, written, strict=False):
            yield from items_in(Operand(item, site.at(node)))
    elif isinstance(value, (Sequence, Shape)):
        yield from (Operand(leaf) for leaf in leaves(value) if not isinstance(leaf, Shape))
    else:
        yield operand


class Meeting(NamedTuple):
    element: Element
    settled: bool = True
    """False where only code that promotes at run time is right. Else the tensors take the element's type."""
    assumes: bool = False
    """Whether that takes an unknown value to be an integer beside one, and no tensor of another width."""


def meet(elements: list[Element], *, floating: bool = False) -> Meeting:
    """With `floating`, integers become floats too."""
    tensors = [element for element in elements if element.form == "tensor"]
    floating |= any(element.is_floating for element in elements)
    strong = [element for element in elements if not element.number or not element.dtype]
    form: Form = "tensor" if tensors else "unknown" if any(e.form == "unknown" for e in elements) else "host"
    if all(element.dtype for element in elements):
        dtype = _of_arrays(strong, elements) if strong else _of_numbers(tensors or elements, floating)
        element = Element(dtype, form=form)
        return Meeting(element.as_float() if floating else element, settled=dtype is not None)
    unsettled = Meeting(Element(floating=floating, form=form), settled=False)
    if not tensors or not all(tensors[0].shares_dtype(other) for other in tensors[1:]):
        return unsettled
    leader = tensors[0]._replace(number=None)
    others = [element for element in strong if element.form != "tensor"]
    if not others:
        return Meeting(leader.as_float() if floating else leader)
    is_unknown = any(other.form == "unknown" for other in others)
    if not leader.is_floating or (is_unknown and leader.dtype not in (None, "float32")):
        return unsettled
    return Meeting(leader, assumes=is_unknown and leader.dtype is None)


def _of_arrays(strong: list[Element], elements: list[Element]) -> str | None:
    # NumPy 1 lets an array of floats win over a wider NumPy scalar, and NumPy 2 differs by rounding only.
    arrays = [element for element in strong if element.form != "scalar"]
    if any(element.is_floating for element in arrays):
        strong = [element for element in strong if element in arrays or element.dtype in dtypes.COMPLEX]
    dtype = reduce(dtypes.promote, [element.dtype for element in strong])
    return reduce(dtypes.promote_with_number, [e.number for e in elements if e.number], dtype)


def _of_numbers(numbers: list[Element], floating: bool) -> str | None:
    """Python's numbers keep the width of the pending tensors that replace them."""
    found = [number.dtype for number in numbers if number.is_floating or not floating]
    # Python computes in 64 bits, and `int(90 * 0.7)` shows the difference.
    return reduce(dtypes.promote, found) if found else "float64"


def of_operation(
    operator: type[ast.AST], left: Operand, right: Operand, *, in_place: bool = False
) -> Meeting:
    """The type in which to compute an operator on host values and pending tensors."""
    a, b = element_of(left), element_of(right)
    # A NumPy scalar is replaced, and so takes any dtype.
    is_kept = in_place and shape_of(left.value) != ()
    if is_kept and a.form == "tensor" and not a.number and a.dtype in dtypes.FLOATS:
        return Meeting(a)
    count = next((side for side in (a, b) if side.number == "int" and side.form == "tensor"), None)
    # What is added to a size or compared with it is another size, but a factor is often a fraction.
    if count and "unknown" in (a.form, b.form) and operator not in (ast.Mult, ast.Div, ast.Pow, ast.MatMult):
        return Meeting(Element(count.dtype), assumes=True)
    meeting = meet([a, b], floating=operator is ast.Div)
    if meeting.element.dtype == "int32" and a.number and b.number and _outgrows_int32(operator, left, right):
        return Meeting(meeting.element._replace(dtype="int64"))
    is_logical = issubclass(operator, ast.BitAnd | ast.BitOr | ast.BitXor | ast.Eq | ast.NotEq)
    if meeting.element.dtype != "bool" or is_logical:
        return meeting
    if (a.number and b.number) or operator not in (ast.Add, ast.Mult) or "int" in (a.number, b.number):
        return Meeting(Element("int32"))
    return meeting


def _outgrows_int32(operator: type[ast.AST], left: Operand, right: Operand) -> bool:
    """Python's integers have no width. Sizes keep int32, which ops want, unless they grow a lot."""
    values = left.value, right.value
    if any((pending := pending_of(value)) and pending.is_data for value in values):
        return operator in numerics.GROWING
    constant = max(abs(integer(value) or 0) for value in values)
    if operator is ast.Mult:
        is_block_size = constant <= 4096 and constant.bit_count() == 1
        return constant > 16 and not is_block_size
    return operator is ast.Pow or (operator in numerics.GROWING and constant > 1 << 27)


def of_extreme(operands: list[Operand]) -> Meeting:
    """The type in which to compute `min` or `max`. A tensor that needs no fixing gives it, where it can."""
    elements = [element_of(operand) for operand in operands]
    values = (definite(operand.value) for operand in operands)
    real = [
        e
        for e, value in zip(elements, values, strict=True)
        if isinstance(value, Tensor) and not value.pending
    ]
    if not real or (real[0].dtype in dtypes.INTEGERS and any(element.is_floating for element in elements)):
        return meet(elements)
    # Eager tensors of different dtypes cannot be compared, so any one tells.
    return Meeting(next((element for element in real if element.dtype), real[0]))
