"""The other static sizes of a function in which a fix meets an open one.

The trace now goes on past the mended fault. A size that the analysis has lost is then most likely open too,
and one that is silently `None` gives a wrong result. No finding would tell of either.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tf_graphlint.analysis.facts import Fact, Operation, ShapeRead
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import NoneDimValue, StaticShape, Tensor, Unranked
from tf_graphlint.analysis.values.partial_shapes import dim_at, dynamic_dims
from tf_graphlint.analysis.values.queries import leaves, shape_of
from tf_graphlint.findings import Level
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.rewriters.shapes.dynamic_sizes import as_sizes, as_tensor
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.scopes import shape_reads, surroundings
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.backend_neutral import imports_only_keras
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of, literal_of, method_called
from tf_graphlint.fixes.scopes.shape_reads import Read, Way
from tf_graphlint.fixes.text.templates import Rewrite, code
from tf_graphlint.knowledge import tf_argument_needs as needs

_MOST_AXES = 3
_NEED_NUMBERS = ("range", "int", "float", "min", "max")
_ON_INTEGERS = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod)
_TAKE_INT32 = frozenset({"shape", "newshape", "dims", "multiples", "repeats", "size", "num_rows", "maxlen"})
# The other parameters that take tensors are values, which need the dtype of the op.
_COUNTS = {
    op: {name: at for name, at in row.items() if name in _TAKE_INT32} for op, row in needs.TENSORS.items()
}


def taken_along(change: Change) -> Iterator[SiteFix]:
    """Raises `NoFix` where a size would stay `None` without an error."""
    mended = [fact for fact in change.traced if isinstance(fact, ShapeRead)]
    is_open = any(dynamic_dims(shape_of(each.value)) for fact in change.traced for each in fact.operands)
    downstream = set(change.later(_is_unreported_shape)) if is_open else set()
    # Where more than the batch varies, as the length of a sequence does, so may other sizes.
    varies = any(axis != 0 for fact in mended for axis in dynamic_dims(fact.owner.shape))
    suspects = range(_MOST_AXES if varies else 1)
    yield from (fix for fact in mended for fix in _in_texts(fact))
    for function in change.functions:
        is_mended = any(function.holds(fact.site) for fact in mended)
        for site in change.index.search(function, _is_unreported_shape):
            if site not in change.members and not any(each.holds(site) for each in change.bridged):
                yield from _of_read(change, site, suspects if is_mended or site in downstream else ())


def _in_texts(read: ShapeRead) -> Iterator[SiteFix]:
    """An f-string takes a tensor without an error, and describes it. An error's message may do that."""
    axes = (axis for axis in dynamic_dims(read.owner.shape) if axis >= 0)
    for size in dict.fromkeys(way.end for axis in axes for way in shape_reads.ways_of(read.site, axis)):
        if isinstance(surroundings.parent_of(size), ast.FormattedValue):
            match surroundings.statement_of(size).node:
                case ast.Raise() | ast.Assert():
                    pass
                case ast.Expr(ast.Call()):
                    yield SiteFix(caveats=(f"{size.quoted} is shown as a tensor, and not as a number",))
                case _:
                    raise NoFix(f"a text would get the description of {size.quoted}, and not its value", size)


def _is_unreported_shape(site: Site, index: FactIndex) -> bool:
    is_written = attr_of(site.node) == "shape" or method_called(site.node) == "get_shape"
    if not (is_written or any(isinstance(fact, ShapeRead) for fact in index.facts_at(site))):
        return False
    results = (result for each in index.group_of(site) for result in index.check_results.get(each, ()))
    return all(result.own_level == Level.UNSURE for result in results)


def _of_read(change: Change, site: Site, suspects: Iterable[int]) -> Iterator[SiteFix]:
    """`suspects` are the axes that are taken to be open where the analysis has lost them."""
    fix_site = FixSite(change.traced or change.facts, change.index.facts_at)
    read, owners = shape_reads.read_at(site), [fact.owner for fact in api.seen(fix_site, site, ShapeRead)]
    if read is None or shape_reads.is_tested_for_none(read):
        return
    if not all(owner.kind in ("dense", "nest", "assumed_nest") for owner in owners):
        return
    open_axes = {axis for owner in owners for axis in dynamic_dims(owner.shape) if axis >= 0}
    shapes = [owner.shape for owner in owners] or [None] * _is_data(fix_site, read)
    axes = open_axes | {axis for axis in suspects for shape in shapes if _is_lost(shape, axis)}
    ways = {way: axis for axis in sorted(axes) for way in shape_reads.ways_of(site, axis)}
    for way in (way for way, axis in ways.items() if axis in open_axes):
        if way.is_number and not way.is_computed and _takes_none_silently(way.end):
            raise NoFix(f"{way.end.quoted} would stay `None` while tracing, and raise no error", way.end)
    if ways and (beside := _beside_new_size(change, read)):
        yield SiteFix((beside,))
        return
    left = [way for way in ways if not _parameter(fix_site, way)]
    if len(left) < len(ways) and (rewrite := _rewritten(fix_site, read, owners, list(ways))):
        yield SiteFix((rewrite,))
    else:
        left = list(ways)
    if any(_parameter(fix_site, way, needs.TENSORS) or _is_needed(way) for way in left):
        yield SiteFix(caveats=(f"{site.quoted} is taken to be known while tracing",))


def _beside_new_size(change: Change, read: Read) -> Rewrite | None:
    """Arithmetic on two sizes already takes one as int32, or as float64 for a quotient."""
    user = surroundings.user_of(read.whole)
    if not (read.is_one_size and user in change.members and isinstance(user.node, ast.BinOp)):
        return None
    facts = [fact for fact in change.traced if fact.site == user and isinstance(fact, Operation)]
    others = [each.value for fact in facts for each in fact.operands if each.site != read.whole]
    if not others or not all(isinstance(value, NoneDimValue) for value in others):
        return None
    size = as_tensor(facts[0], read)
    if isinstance(user.node.op, ast.Div) and not imports_only_keras(user.source.tree):
        return Rewrite(read.whole, code("{tf}.cast({0}, {tf}.float64)", size))
    return Rewrite(read.whole, size) if isinstance(user.node.op, _ON_INTEGERS) else None


def _is_lost(shape: StaticShape, axis: int) -> bool:
    is_there = axis < len(shape) if isinstance(shape, tuple) else not isinstance(shape, Unranked)
    return is_there and dim_at(shape, axis) is None


def _is_data(fix_site: FixSite[Fact], read: Read) -> bool:
    """Whether a local value that is not known goes into an op as it is, and so is a tensor or an array."""
    name = id_of(read.owner.node)
    if name not in bound_in(surroundings.scope_of(read.owner)):
        return False
    for place in surroundings.mentions(read.owner, name):
        is_item = isinstance(surroundings.parent_of(place), ast.List | ast.Tuple)
        argument = surroundings.user_of(place) if is_item else place
        call = api.call_taking(fix_site, argument)
        if call and isinstance(call.result, Tensor) and api.is_first_argument(call, argument):
            return True
    return False


def _parameter(fix_site: FixSite[Fact], way: Way, also: dict[str, needs.Parameters] = _COUNTS) -> str | None:
    """The parameter of an op that the size goes to, if that takes int32 as it takes a number."""
    call = api.call_taking(fix_site, way.end)
    if call is None or call.callee == "tf.split":
        return None
    tables = (needs.SIZES, also, needs.STATIC_SHAPES, needs.PYTHON_VALUES)
    sizes, tensors, static, python = (table.get(call.callee, {}) for table in tables)
    for name, operand in call.arguments.among(sizes | tensors):
        # The items of a list are stacked, and so need one dtype.
        items = [leaf for leaf in leaves(operand.value) if isinstance(leaf, Tensor)]
        if operand.site == way.end and name not in static | python:
            return name if all(item.dtype == "int32" for item in items) else None
    return None


def _rewritten(fix_site: FixSite[Fact], read: Read, owners: list[Tensor], ways: list[Way]) -> Rewrite | None:
    """A static size stays an integer, unless it is sure to go only where int32 does as well."""
    is_plain = all(_takes_int32(fix_site, read, way) for way in ways)
    if is_plain and (read.is_one_size or [way.end for way in ways] == [read.whole]):
        return Rewrite(read.whole, as_tensor(fix_site.fact, read))
    new = None if imports_only_keras(read.whole.source.tree) else as_sizes(fix_site.fact, read, owners)
    return Rewrite(read.whole, new) if new else None


def _takes_int32(fix_site: FixSite[Fact], read: Read, way: Way) -> bool:
    call = api.call_taking(fix_site, way.end)
    is_taken = _parameter(fix_site, way) in _TAKE_INT32 or (call and call.callee in ("tf.cast", "tf.range"))
    operations = (step.node for step in way.steps if not isinstance(step.node, ast.Subscript | ast.Tuple))
    return bool(is_taken) and all(_is_on_sizes(node) for node in operations)


def _is_on_sizes(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left, operator, right):
            return isinstance(operator, _ON_INTEGERS) and _is_on_sizes(left) and _is_on_sizes(right)
        case ast.Subscript(ast.Attribute(attr="shape"), index):
            return not isinstance(index, ast.Slice)
    return type(literal_of(node)) is int


def _is_needed(way: Way) -> bool:
    """Whether `None` would raise there."""
    parent = surroundings.parent_of(way.end)
    is_converted = isinstance(parent, ast.Call) and id_of(parent.func) in _NEED_NUMBERS
    return way.is_computed or (way.is_number and (is_converted or isinstance(parent, ast.AugAssign)))


def _takes_none_silently(size: Site) -> bool:
    """Generic code compares a size with a number on purpose, and then just takes the general path."""
    match parent := surroundings.parent_of(size):
        case ast.Compare(left, _, others):
            is_asserted = isinstance(surroundings.parent_of(size.at(parent)), ast.Assert)
            return not (is_asserted or any(isinstance(side, ast.Constant) for side in (left, *others)))
    return isinstance(parent, ast.Dict | ast.Return)
