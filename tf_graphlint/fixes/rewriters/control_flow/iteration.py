"""Python's ways of going through a tensor: unpacking, comprehensions, `enumerate` and `zip`."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Fact, Iteration
from tf_graphlint.analysis.shapes.algebra import assumed_batch
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite, dtype_of, replaced_kind, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, combined, fixes
from tf_graphlint.fixes.consumers.loop_limits import runs_as_tensor_loop
from tf_graphlint.fixes.queries import is_filled, tensor_kind
from tf_graphlint.fixes.rewriters.control_flow.enable_autograph import decorated
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, id_of, is_store, value_of
from tf_graphlint.fixes.text.templates import Part, Rewrite, call_of, code, dtype_code, joined

_LONGEST_UNROLLED = 64
_UNSTACK = "go through `tf.unstack` of it"
_TAKE_LISTS = ("comprehension", "for", "unpacking", "enumerate", "zip", "list", "tuple", "reversed", "map")
# These take a list of tensors as they take the stacked tensor.
_STACKING = (
    "tf.stack",
    "tf.convert_to_tensor",
    "tf.constant",
    "np.array",
    "np.asarray",
    *(f"tf.reduce_{name}" for name in ("sum", "mean", "max", "min", "prod", "any", "all")),
)


def _iterations(fix_site: FixSite[Fact]) -> list[Iteration]:
    """The iterations at the site, if each is over a dense tensor and no caller passes a Python sequence."""
    facts = [fact for fact in fix_site.facts if isinstance(fact, Iteration)]
    name = id_of(fix_site.site.node)
    is_sequence = any(isinstance(entry.parameters.get(name), Sequence) for entry in api.entries_of(fix_site))
    are_dense = all(tensor_kind(definite(f.subject.value)) in ("dense", "variable") for f in facts)
    is_text = any(replaced_kind(f.subject.value) in ("str", "bytes") for f in facts)
    return facts if are_dense and not (is_sequence or is_text) else []


def _has_static_length(facts: list[Iteration]) -> bool:
    shapes = [shape_of(fact.subject.value) for fact in facts]
    lengths = [shape[0] if isinstance(shape, tuple) and shape else None for shape in shapes]
    return all(isinstance(length, int) and length <= _LONGEST_UNROLLED for length in lengths)


def _check_axis(fix_site: FixSite[Fact], facts: list[Iteration]) -> None:
    """Code that unpacks what Keras hands over expects a tuple there, and no split of the batch."""
    site = fix_site.site
    is_by_keras = any(fact.context.trace and fact.context.trace.kind == "keras" for fact in facts)
    stores = map(surroundings.statement_of, surroundings.mentions(site, site.text, ast.Store))
    names = [site.text, *(id_of(value_of(store.node)) for store in stores)]
    if is_by_keras and any(surroundings.is_parameter(site, name) for name in names):
        raise NoFix("Keras passes one tensor here, whose first axis is the batch")
    if any(fact.construct == "unpacking" and assumed_batch(shape_of(fact.subject.value)) for fact in facts):
        raise NoFix("this unpacks the first axis, which is the batch")
    if any(call.callee == "loss.__call__" for call in api.seen(fix_site, site, Call)):
        raise NoFix("a loss of Keras gives one tensor, whatever its `call` returns")


@fixes("tensor-iteration", exact_for="a tensor of that length")
def _unstack(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A tensor that is unpacked, or whose length is static and at most 64, goes through `tf.unstack`."""
    facts, parent = _iterations(fix_site), surroundings.parent_of(fix_site.site)
    if not facts or any(fact.construct not in _TAKE_LISTS for fact in facts):
        return None
    if is_store(fix_site.site.node):
        return None
    assigned = parent.targets if isinstance(parent, ast.Assign) else []
    targets = elements_of(assigned[0]) if len(assigned) == 1 else []
    is_counted = targets and not any(isinstance(t, ast.Starred) for t in targets)
    is_static = _has_static_length(facts)
    if not (is_static or is_counted):
        return None
    if not is_static:
        _check_axis(fix_site, facts)
    new = call_of("{tf}.unstack", fix_site.site, num=None if is_static else str(len(targets)))
    builtin = frozenset({fix_site.site.at(parent)} if isinstance(parent, ast.Call) else ())
    return SiteFix((Rewrite(fix_site.site, new),), _UNSTACK, covers=builtin)


def stacking_call(fix_site: FixSite[Fact], place: Site) -> Call | None:
    """The call that takes the list at a place as its first argument, and stacks it along the first axis."""
    call = api.call_taking(fix_site, place)
    if call is None or call.callee not in _STACKING or not api.is_first_argument(call, place):
        return None
    return call if call.callee != "tf.stack" or call.arguments.constant(1, "axis", 0) == 0 else None


@fixes("tensor-iteration", exact_for="rows of any number")
def _map(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A list comprehension of any length, whose result is only stacked or reduced, becomes `tf.map_fn`.

    Unsafe for items that are not scalars, unless the input is known not to be empty.
    """
    facts, clause = _iterations(fix_site), surroundings.parent_of(fix_site.site)
    if not facts or not isinstance(clause, ast.comprehension) or not isinstance(clause.target, ast.Name):
        return None
    node = list(surroundings.ancestors_of(fix_site.site))[1]
    if not isinstance(node, ast.ListComp) or len(node.generators) > 1 or clause.ifs:
        return None
    whole = fix_site.site.at(node)
    calls = [stacking_call(fix_site, place) for place in surroundings.destinations(whole)]
    first = calls[0] if calls and all(calls) else None
    items = first.arguments.first if first else None
    element = element_of(items) if isinstance(items, Sequence) else None
    if first is None or element is None or (element is not UNKNOWN and tensor_kind(element) != "dense"):
        return None
    is_range = any(call.callee == "builtins.range" for call in api.seen(fix_site, fix_site.site, Call))
    if is_range and not runs_as_tensor_loop(fix_site, whole, clause.target):
        return None
    function, dtype = code("lambda {0}: {1}", clause.target.id, fix_site.site.at(node.elt)), dtype_of(element)
    if dtype is None:
        new = call_of("{_map_rows}", function, fix_site.site)
    else:
        is_same = all(dtype_of(fact.subject.value) == dtype for fact in facts)
        signature = None if is_same else dtype_code(dtype)
        new = call_of("{tf}.map_fn", function, fix_site.site, fn_output_signature=signature)
    is_stacked_here = first.callee == "tf.stack" and first.site.holds(whole)
    rewrites = [Rewrite(first.site if is_stacked_here else whole, new)]
    rewrites += [Rewrite(fix_site.site.callee, code("{tf}.range"))] * is_range
    shape = shape_of(element)
    is_static = isinstance(shape, tuple) and all(isinstance(dim, int) for dim in shape)
    is_alike = shape == () or all(is_filled(shape_of(fact.subject.value), [0]) for fact in facts)
    outcome = "the result keeps the rank of its items" if is_static else "stacking the results raises"
    caveats = () if is_alike else (f"if {fix_site.site.quoted} is empty, {outcome}",)
    return SiteFix(tuple(rewrites), "use `tf.map_fn`", caveats)


@fixes("tensor-iteration", exact_for="any lengths, under AutoGraph")
def _index_loop(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A `for` over `enumerate` or `zip` of tensors of any length becomes a loop over their indices.

    The counter serves only as an index. Where AutoGraph is off, the function also gets `@tf.function`.
    """
    facts, ancestors = _iterations(fix_site), list(surroundings.ancestors_of(fix_site.site))
    if not facts or facts[0].construct not in ("enumerate", "zip"):
        return None
    call, loop = ancestors[:2]
    if (
        not (isinstance(call, ast.Call) and isinstance(loop, ast.For))
        or loop.iter is not call
        or call.keywords
    ):
        return None
    site, targets = fix_site.site, list(elements_of(loop.target))
    counter = targets.pop(0) if facts[0].construct == "enumerate" and targets else None
    tensors, first = [site.at(node) for node in call.args], site.at(loop.body[0])
    are_tensors = all(
        api.seen(fix_site, tensor, Iteration) and syntax.dotted(tensor.node) for tensor in tensors
    )
    is_reassigned = not syntax.names_assigned(loop).isdisjoint(syntax.names_read(call))
    if len(targets) != len(tensors) or not are_tensors or is_reassigned:
        return None
    if not all(isinstance(t, ast.Name) for t in targets) or not runs_as_tensor_loop(
        fix_site, site.at(loop), counter
    ):
        return None
    if any(_has_static_length(api.seen(fix_site, tensor, Iteration)) for tensor in tensors):
        return None
    index = id_of(counter) or surroundings.fresh_name(site, "i")
    lengths: list[Part] = [code("{tf}.shape({0})[0]", tensor) for tensor in tensors]
    template = {1: "{}", 2: "{tf}.minimum({})"}.get(len(lengths), "{tf}.reduce_min([{}])")
    rows = [
        code("{0} = {1}[{2}]", site.at(t).text, tensor, index)
        for t, tensor in zip(targets, tensors, strict=True)
    ]
    rewrites = (
        Rewrite(site.at(loop.target), code("{0}", index)),
        Rewrite(site.at(call), code("{tf}.range({0})", joined(lengths, around=template))),
        Rewrite(first, joined([*rows, first], "\n")),
    )
    caveats = ("XLA cannot compile the loop for an empty input",) if api.is_compiled(fix_site) else ()
    fix = SiteFix(rewrites, "loop over the indices", caveats, frozenset({site.at(call)}))
    return fix if all(fact.context.converted for fact in facts) else combined(fix, decorated(fix_site))
