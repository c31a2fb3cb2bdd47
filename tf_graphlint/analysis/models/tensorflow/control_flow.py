"""Ops that take functions: `tf.cond`, the loops, `strategy.run` and `tf.nest.map_structure`."""

from __future__ import annotations

import ast
from functools import partial, reduce

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.make_tensors import (
    as_eager,
    as_tensor,
    as_tensors,
    row_of,
    set_silenced,
    unshaped,
)
from tf_graphlint.analysis.facts import Branches, Carried
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.python import branches
from tf_graphlint.analysis.shapes.algebra import agreed, followed
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context, Mirroring
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    External,
    Method,
    Origin,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of, join, join_all
from tf_graphlint.analysis.values.objects import Function, Instance, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import dim_at
from tf_graphlint.analysis.values.queries import (
    definite,
    items_of,
    leaves,
    map_leaves,
    pending_of,
    shape_of,
    symbolic,
)
from tf_graphlint.knowledge.names import words


def _callback_context(call: Invocation) -> Context:
    context = call.context.without_autograph(f"`{call.name}` calls it, and AutoGraph does not follow")
    return context.onward(f"`{call.name}` calls its function", call.site.callee)


def _graph_values(call: Invocation, value: Value, what: str) -> Value:
    tensors = as_tensors(value, Origin(f"{what} `{call.name}`", call.site))
    return tensors if call.context.traced else as_eager(tensors)


def _functions_in(value: Value | None) -> list[Value]:
    """The callables in a list, a dictionary or a list of pairs."""
    if isinstance(value, Mapping):
        return list(value.entries.values())
    if isinstance(value, Sequence):
        entries = value.items if value.items is not None else [element_of(value) or UNKNOWN]
        return [(items_of(entry) or [entry])[-1] for entry in entries]
    return [] if value in (None, NONE) else [value or UNKNOWN]


@FUNCTIONS.on("tf.cond", "tf.case", "tf.switch_case", "keras.ops.cond")
def _choose(call: Invocation) -> Value:
    given, results = call.arguments, list[Value]()
    if call.name == "tf.case":
        functions = [given.get(0, "pred_fn_pairs"), given.get(1, "default")]
    else:
        functions = [given.get(1, "true_fn", "branch_fns"), given.get(2, "false_fn", "default")]
    context = _callback_context(call).in_subgraph()

    def run(function: Value) -> bool:
        results.append(call.call(function, Arguments(), context))
        return True

    branches.any_of(
        call.frame, [partial(run, f) for group in functions for f in _functions_in(group)] or [lambda: True]
    )
    if not call.context.traced:
        return join_all(results)
    _record_branches(call, results)
    origin = Origin(f"the result of `{call.name}`", call.site)

    def convert(leaf: Value) -> Value:
        # Eagerly, a branch's array comes out as it is, so the code after it still expects one.
        return set_silenced(leaf, False) if pending_of(leaf) else as_tensor(leaf, origin)

    return reduce(partial(_join_branches, call.site), [map_leaves(r, convert) for r in results] or [UNKNOWN])


def _record_branches(call: Invocation, results: list[Value]) -> None:
    choice = call.arguments.operand(0, "pred", "pred_fn_pairs", "branch_index")
    # Keras traces only one branch where it can work out the condition.
    if not choice or not choice.site or call.name == "keras.ops.cond":
        return
    if condition := next((leaf for leaf in leaves(choice.value) if symbolic(leaf, call.context)), None):
        for other in results[1:]:
            call.frame.record(Branches(call.frame.at(choice.site), "cond", results[0], other, condition))


def _join_branches(site: Site, left: Value, right: Value) -> Value:
    joined = join(left, right)
    ranks = {side.rank if isinstance(side, Tensor) else None for side in (left, right)}
    if isinstance(joined, Tensor) and len(ranks) == 2 and None not in ranks:
        return joined.but(shape=Unranked(site))
    return joined


@FUNCTIONS.on("tf.while_loop", "keras.ops.while_loop")
def _while_loop(call: Invocation) -> Value:
    given, context = call.arguments, _callback_context(call).in_subgraph()
    state = _graph_values(call, given.get(2, "loop_vars") or UNKNOWN, "a loop variable of")
    if given.get(3, "shape_invariants"):
        state = unshaped(state)
    items = items_of(state)
    part = (element_of(state) if isinstance(state, Sequence) else state) or UNKNOWN
    for function in (given.get(0, "cond"), given.get(1, "body")):
        result = call.call(function, Arguments(more=part) if items is None else Arguments.of(*items), context)
    if isinstance(function, Function) and context.traced and call.name == "tf.while_loop":
        _record_carried(call, function, items or [], items_of(result) or [])
    return state


def _record_carried(call: Invocation, body: Function, before: list[Value], after: list[Value]) -> None:
    last = body.node.body if isinstance(body.node, ast.Lambda) else body.node.body[-1]
    at = call.at._replace(site=body.site.at(last), statement=None)
    for name, old, new in zip(syntax.parameter_names(body.node), before, after, strict=False):
        if isinstance(old, Tensor) and isinstance(new, Tensor) and not new.pending:
            call.frame.record(Carried(at, name, old, new, call.site.callee))


def _rows(call: Invocation, value: Value | None, *, traced: bool) -> Value:
    tensors = as_tensors(value or UNKNOWN, Origin(f"one slice of what `{call.name}` goes through", call.site))

    def row(leaf: Value) -> Value:
        # The op slices each member of a nest, where indexing would pick one.
        if isinstance(leaf, Tensor) and not leaf.single:
            return row_of(leaf.but(kind="dense")).but(kind=leaf.kind)
        return row_of(leaf) if isinstance(leaf, Tensor) else leaf

    rows = map_leaves(tensors, row)
    return rows if traced else as_eager(rows)


@FUNCTIONS.on("tf.map_fn", "tf.vectorized_map")
def _map_fn(call: Invocation) -> Value:
    function, elements = call.arguments.get(0, "fn"), call.arguments.get(1, "elems")
    if call.name == "tf.vectorized_map":
        context = tracing.begin(call, "function", f"`tf.vectorized_map` traces {tracing.name_of(function)}")
        context = context.without_autograph("`tf.vectorized_map` does not apply it")
    else:
        context = _callback_context(call)
        context = context.with_autograph() if context.traced else context
    rows = Arguments.of(_rows(call, elements, traced=context.traced))
    count = agreed([dim_at(shape_of(leaf), 0) for leaf in leaves(elements or UNKNOWN)] or [None])

    def stacked(leaf: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        is_dense = (leaf.kind == "dense" or not leaf.single) and not call.arguments.get(None, "infer_shape")
        return leaf.but(shape=followed((count,), leaf.shape) if is_dense else None, shape_values=None)

    return map_leaves(
        _graph_values(call, tracing.run(call, function, rows, context), "the result of"), stacked
    )


@FUNCTIONS.on("tf.scan", "tf.foldl", "tf.foldr")
def _fold(call: Invocation) -> Value:
    row = _rows(call, call.arguments.get(1, "elems"), traced=call.context.traced)
    initial = call.arguments.get(2, "initializer")
    state = row if initial is None else _graph_values(call, initial, "the state of")
    call.call(call.arguments.get(0, "fn"), Arguments.of(state, row), _callback_context(call))
    return unshaped(state)


@FUNCTIONS.on("tf.nest.map_structure", "keras.tree.map_structure")
def _map_structure(call: Invocation) -> Value:
    structures = [definite(operand.value) for operand in call.arguments.positional[1:]]
    context = _callback_context(call)

    def apply(leaf: Value) -> Value:
        is_nest = isinstance(leaf, Tensor) and not leaf.single
        argument = leaf.but(kind="dense") if isinstance(leaf, Tensor) and leaf.kind == "nest" else leaf
        others = [UNKNOWN] * (len(structures) - 1)
        result = call.call(call.arguments.first, Arguments.of(argument, *others), context)
        if not (is_nest or leaf is UNKNOWN):
            return result
        return (
            result.but(kind="assumed_nest", shape=None)
            if isinstance(result, Tensor) and not result.pending
            else UNKNOWN
        )

    return map_leaves(structures[0], apply) if structures else UNKNOWN


@FUNCTIONS.on("tf.nest.flatten", "keras.tree.flatten")
def _flatten(call: Invocation) -> Value:
    found: list[Value] = []

    def collect(leaf: Value) -> Value:
        found.append(leaf.but(kind="dense") if isinstance(leaf, Tensor) and leaf.kind == "nest" else leaf)
        return leaf

    map_leaves(definite(call.arguments.first), collect)
    return Sequence("list", None, join_all(found)) if found else Sequence("list", [])


_MIRRORED = "tf.distribute.MirroredStrategy"
_STRATEGIES = words(
    """MirroredStrategy OneDeviceStrategy MultiWorkerMirroredStrategy TPUStrategy get_strategy
    experimental.TPUStrategy experimental.MultiWorkerMirroredStrategy experimental.CentralStorageStrategy""",
    "tf.distribute.",
)


@FUNCTIONS.on(*_STRATEGIES)
def _strategy(call: Invocation) -> Value:
    if call.name != "tf.distribute.get_strategy":
        call.unit.switch(has_strategy=True)
    return Instance(External(call.name), call.site, "strategy")


@ATTRIBUTES.on("strategy")
def _strategy_attribute(frame: Frame, strategy: Instance, name: str, site: Site) -> Value:
    return UNKNOWN if name in ("num_replicas_in_sync", "extended") else Method(strategy, name)


@METHODS.on("strategy")
def strategy_method(call: Invocation, strategy: Value, name: str) -> Value:
    given = call.arguments
    is_mirrored = isinstance(strategy, Instance) and strategy.library_class == _MIRRORED
    if name == "scope" and is_mirrored:
        return External(f"{_MIRRORED}().scope()")
    if name == "experimental_distribute_dataset":
        return given.first
    if name.endswith("distribute_datasets_from_function"):
        return call.call(given.get(0, "dataset_fn"), Arguments.of(UNKNOWN))
    if name == "reduce":
        return unshaped(_graph_values(call, given.get(1, "value") or UNKNOWN, "the result of"))
    if name not in ("run", "experimental_run_v2"):
        return UNKNOWN
    positional, keywords = given.get(1, "args"), given.get(2, "kwargs")
    items = [] if positional is None else items_of(positional)
    arguments = Arguments(
        [Operand(unshaped(item)) for item in items or ()], more=UNKNOWN if items is None else None
    )
    if isinstance(keywords, Mapping):
        arguments.keywords = {str(key): Operand(unshaped(value)) for key, value in keywords.entries.items()}
    arguments.more_keywords = keywords is not None and (
        not isinstance(keywords, Mapping) or keywords.rest is not None
    )
    context = call.context.onward("`strategy.run` calls its function", call.site.callee)
    context = context.but(mirroring=Mirroring.REPLICA) if is_mirrored else context
    return call.call(given.get(0, "fn"), arguments, context, assume=True)
