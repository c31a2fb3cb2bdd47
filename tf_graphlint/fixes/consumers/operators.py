"""Operators that get a tensor in place of a host value. Host values adapt, and tensors do not."""

from __future__ import annotations

import ast
from dataclasses import replace

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.python.operators import COMPARISONS
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Const, NoneDimValue, Shape, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    integer,
    leaves,
    pending_of,
    python_type,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes.api import FloatGuess, SiteFix
from tf_graphlint.fixes.consumers import casting
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.scopes.ingredients import calls_behind
from tf_graphlint.fixes.scopes.readers import only_reader
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code
from tf_graphlint.knowledge import dtypes

# The sign of each operator, and the function of `tf.experimental.numpy` that promotes as it runs.
_OPERATORS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "subtract"),
    ast.Mult: ("*", "multiply"),
    ast.Div: ("/", "divide"),
    ast.FloorDiv: ("//", "floor_divide"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "power"),
    ast.MatMult: ("@", "matmul"),
    ast.BitAnd: ("&", "bitwise_and"),
    ast.BitOr: ("|", "bitwise_or"),
    ast.BitXor: ("^", "bitwise_xor"),
    ast.Eq: ("==", "equal"),
    ast.NotEq: ("!=", "not_equal"),
    ast.Lt: ("<", "less"),
    ast.LtE: ("<=", "less_equal"),
    ast.Gt: (">", "greater"),
    ast.GtE: (">=", "greater_equal"),
}
SIGNS = {operator: sign for operator, (sign, _) in _OPERATORS.items()}
_ON_BOOLEANS = {ast.Add: "|", ast.Mult: "&"}
_LACK_KERNELS: dict[type[ast.AST], frozenset[str]] = {
    ast.Pow: dtypes.UNSIGNED,
    ast.MatMult: dtypes.INTEGERS - {"int32", "int64"},
}


def adapt(operation: Operation) -> SiteFix | None:
    """The casts that the operands need. Raises `casting.Unwritten` if one cannot be written."""
    left, right, operator = operation.left, operation.right, operation.operator
    pending_operands = [operand for operand in operation.operands if pending_of(operand.value)]
    if any(replaced_kind(operand.value) in ("list", "object") for operand in pending_operands):
        return None
    if right is None:
        return SiteFix()
    if operator not in _OPERATORS:
        return None
    if real := next(filter(is_real, operation.operands), None):
        listed = next((o for o in operation.operands if isinstance(o.value, Sequence | Shape)), None)
        if dtype_of(real.value) == "bool" and any(dtype_of(o.value) != "bool" for o in pending_operands):
            return None
        if listed:
            return _listed_beside_real(listed, real)
        others = [promotion.element_of(operand) for operand in pending_operands]
        if _is_length(real) and any(not each.is_floating and each.dtype != "int32" for each in others):
            return _in_place(operation, _beside_length(operation, real))
        return _in_place(operation, beside_real(pending_operands, real, promotes=True))
    elements = [promotion.element_of(operand) for operand in operation.operands]
    values = [definite(operand.value) for operand in operation.operands]
    if any(python_type(value) == "NoneType" for value in values):
        return None
    if operator in (ast.Eq, ast.NotEq) and any(isinstance(value, NoneDimValue) for value in values):
        return None
    if "string" in (element.dtype for element in elements):
        is_text = all(element.dtype in ("string", None) for element in elements)
        return SiteFix() if is_text and operator in (ast.Add, ast.Eq, ast.NotEq) else None
    if any(isinstance(value, Sequence) for value in values) and any(element.number for element in elements):
        return None
    return _in_place(operation, _among_host_values(operation, left, right))


def _listed_beside_real(listed: Operand, real: Operand) -> SiteFix | None:
    """A list of sizes, as in `box / [height, width]`, is converted to the dtype of the tensor."""
    items = list(leaves(listed.value))
    if not all(dtype_of(item) == "int32" for item in items):
        return None
    dtype = casting.dtype_of_real(real)
    caveats = () if dtype else (_guessed(real),)
    return SiteFix(
        () if dtype_of(real.value) == "int32" else (casting.cast(listed, dtype or "float32"),),
        caveats=caveats,
    )


def beside_real(pending_operands: list[Operand], real: Operand, *, promotes: bool = False) -> SiteFix:
    """A host value adopts the dtype of the tensor that it meets.

    With `promotes`, integers that meet floats become floats, where eager code would cut the floats short.
    """
    target = promotion.element_of(real)
    differing = [
        operand for operand in pending_operands if not promotion.element_of(operand).shares_dtype(target)
    ]
    elements = [promotion.element_of(operand) for operand in differing]
    if promotes and target.dtype in dtypes.INTEGERS and any(element.is_floating for element in elements):
        wanted = promotion.meet([target, *elements]).element
        caveat = f"{real.quoted} becomes floating, as in NumPy, where eager code stayed in `{target.dtype}`"
        caveats = () if all(element.number for element in elements) else (caveat,)
        if wanted.dtype:
            return SiteFix(tuple(casting.all_to_type([real, *pending_operands], wanted)), caveats=caveats)
        casts = (casting.cast(operand, "float64") for operand in (real, *differing))
        return SiteFix(tuple(casts), caveats=caveats)
    if not differing:
        return SiteFix()
    if dtype := casting.dtype_of_real(real):
        return SiteFix(tuple(casting.cast(operand, dtype) for operand in differing))
    casts = (casting.cast(o, "float32") for o in differing if promotion.element_of(o).dtype != "float32")
    return SiteFix(tuple(casts), caveats=(_guessed(real),))


def _guessed(real: Operand) -> FloatGuess:
    return FloatGuess(f"{real.quoted} is taken to be float32")


def _is_length(real: Operand) -> bool:
    """Whether it comes from the tensor that AutoGraph makes of `len(x)`, where eager code has an `int`."""
    value = definite(real.value)
    if not isinstance(value, Tensor) or (value.dtype, value.shape) != ("int32", ()):
        return False
    return bool(value.from_len or (real.site and calls_behind(real.site, frozenset({"len"}))))


def _beside_length(operation: Operation, length: Operand) -> SiteFix | None:
    """It is the length that adapts, as the `int` did."""
    as_int = Operand(Tensor(dtype="int32", shape=(), pending=Pending("int", frozenset())), length.site)
    left, right = (as_int if operand is length else operand for operand in operation.operands)
    fix = _among_host_values(operation, left, right)
    if fix is None or operation.operator in (ast.Div, *COMPARISONS):
        return fix
    caveat = f"{operation.site.quoted} is taken to fit its dtype, and not to divide by 0"
    return replace(fix, caveats=(*fix.caveats, caveat))


def _among_host_values(operation: Operation, left: Operand, right: Operand) -> SiteFix | None:
    operator, site = operation.operator, operation.site
    meeting = promotion.of_operation(operator, left, right, in_place=isinstance(site.node, ast.AugAssign))
    wanted = meeting.element
    if wanted.dtype == "float64" and (scaled := _scaled_in_32_bits(operation, left, right)):
        return scaled
    is_vector_product = operator is ast.MatMult and not all(map(_is_matrix, (left, right)))
    may_be_unsigned = operator is ast.Pow and not wanted.is_floating and wanted.dtype not in dtypes.SIGNED
    if may_be_unsigned and integer(right.value) == 2 and meeting.settled:
        return _rebuilt(operation, "{tf}.square({0})", casting.all_to_type([left], wanted))
    if operator is ast.Pow and not wanted.is_floating and (integer(right.value) or 0) < 0:
        return None  # Python gives a float, and the op raises.
    is_root = operator is ast.Pow and right.value == Const(0.5) and replaced_kind(left.value) == "array"
    if is_root and meeting.settled:
        # NumPy takes the square root too, which differs from a power at minus infinity.
        return _rebuilt(operation, "{tf}.sqrt({0})", casting.all_to_type([left], wanted))
    is_negation = operator is ast.Sub and wanted.dtype in dtypes.UNSIGNED and _may_be_zeros(left)
    if is_negation or wanted.dtype in _LACK_KERNELS.get(operator, ()):
        return _through_int64(operation, left, right, wanted.dtype or "")
    if not meeting.settled or is_vector_product:
        return _at_run_time(operation, left, right, wanted)
    if wanted.dtype == "bool" and operator in _ON_BOOLEANS:
        return _rebuilt(operation, f"{{0:atom}} {_ON_BOOLEANS[operator]} {{1:atom}}", [])
    if any(not _fits(integer(operand.value), wanted.dtype) for operand in (left, right)):
        return None
    unknown = next((o for o in (left, right) if promotion.element_of(o).form == "unknown"), right)
    assumed = "not to be a tensor of another dtype" if wanted.is_floating else "to be an integer"
    caveats: tuple[str, ...] = (f"{unknown.quoted} is taken {assumed}",) if meeting.assumes else ()
    if may_be_unsigned:
        caveats = (f"{left.quoted} is taken not to hold unsigned integers",)
    return SiteFix(tuple(casting.all_to_type((left, right), wanted)), caveats=caveats)


def _scaled_in_32_bits(operation: Operation, left: Operand, right: Operand) -> SiteFix | None:
    """`(pixels / 255).astype(np.float32)` has the same digits without the way through float64."""
    divisor = right.value.value if isinstance(right.value, Const) else None
    is_exact = isinstance(divisor, int | float) and 0 < divisor < 1 << 16 and divisor * 2 % 1 == 0
    if not (is_exact and operation.operator is ast.Div and dtype_of(left.value) in ("uint8", "uint16")):
        return None
    held = only_reader(operation.site) if isinstance(operation.site.node, ast.BinOp) else None
    pending = pending_of(operation.result)
    for use in operation.index.of(pending.sites) if pending else ():
        is_cast = isinstance(use, Call) and use.method == "astype" and dtype_of(use.result) == "float32"
        if held and is_cast and use.operands[0].site == held:
            rewrites = (casting.cast(left, "float32"), Rewrite(use.site, code("{0}", held)))
            return SiteFix(rewrites, covers=frozenset({use.site}))
    return None


def _may_be_zeros(operand: Operand) -> bool:
    """A graph turns `0 - x` into a negation, for which unsigned integers have no kernel."""
    pending = pending_of(operand.value)
    return not (pending.is_data if pending else integer(operand.value))


def _is_matrix(operand: Operand) -> bool:
    return isinstance(shape := shape_of(operand.value), tuple) and len(shape) >= 2


def _fits(number: int | None, dtype: str | None) -> bool:
    """NumPy 1 widens an array for a number that is too large for it."""
    return number is None or dtype not in dtypes.INTEGERS or dtypes.holds(dtype or "", number)


def _through_int64(operation: Operation, left: Operand, right: Operand, dtype: str) -> SiteFix | None:
    """TensorFlow has no kernel for the dtype, and the result wraps around just the same."""
    sign, name = _OPERATORS[operation.operator]
    inner = f"{{tnp}}.{name}({{0}}, {{1}})" if sign == "@" else f"{{0:atom}} {sign} {{1:atom}}"
    casts = casting.all_to_type((left, right), Element("int64"))
    return _rebuilt(operation, f"{{tf}}.cast({inner}, {{tf}}.{dtype})", casts)


def _at_run_time(operation: Operation, left: Operand, right: Operand, wanted: Element) -> SiteFix | None:
    pairs = [(operand, promotion.element_of(operand)) for operand in (left, right)]
    unknown = next((operand for operand, element in pairs if element.form == "unknown"), None)
    # A Python number never widens an array of floats.
    casts = [
        casting.cast(operand, "float32")
        for operand, element in pairs
        if wanted.floating and element.number and element.form == "tensor" and not unknown
        if element.dtype not in (None, "float32")
    ]
    fix = _rebuilt(operation, f"{{tnp}}.{_OPERATORS[operation.operator][1]}({{0}}, {{1}})", casts)
    is_narrow = any(element.dtype in dtypes.INTEGERS - {"int64"} for _, element in pairs)
    if fix and unknown and is_narrow and operation.operator is not ast.Div:
        return SiteFix(fix.rewrites, caveats=(f"{unknown.quoted} wraps around if it is a large `int`",))
    return fix


def _rebuilt(operation: Operation, template: str, casts: list[Rewrite]) -> SiteFix | None:
    """Replaces the operation with a template, in which `{0}` and `{1}` are its operands."""
    site, node = operation.site, operation.site.node
    sites = [operand.site for operand in operation.operands if operand.site]
    if len(sites) < 2 or (isinstance(node, ast.Compare) and len(node.ops) > 1):
        return None
    if not isinstance(node, ast.AugAssign):
        return SiteFix((*casts, Rewrite(site, Code(template, tuple(sites)))))
    # The target is written twice, so its casts cannot be edits of its own code.
    current: Part = sites[0].text
    for rewrite in (rewrite for rewrite in casts if rewrite.site == sites[0]):
        current = Code(rewrite.code.template, (current, *rewrite.code.parts[1:]))
    new = code("{0} = {1}", sites[0].text, code(template, current, sites[1]))
    return SiteFix((*(rewrite for rewrite in casts if rewrite.site != sites[0]), Rewrite(site, new)))


def _in_place(operation: Operation, fix: SiteFix | None) -> SiteFix | None:
    """`n *= 0.5` becomes `n = tf.cast(n, ...) * 0.5`."""
    if fix is None or not any(casting.is_target(rewrite.site) for rewrite in fix.rewrites):
        return fix
    template = f"{{0:atom}} {_OPERATORS[operation.operator][0]} {{1:atom}}"
    rebuilt = _rebuilt(operation, template, list(fix.rewrites))
    return rebuilt and SiteFix(rebuilt.rewrites, caveats=fix.caveats)
