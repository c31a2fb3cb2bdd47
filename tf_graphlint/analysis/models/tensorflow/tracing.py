"""Entering and leaving a graph, for every kind of entry point."""

from __future__ import annotations

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit_parts import SPENT
from tf_graphlint.analysis.facts import Escape, Occurrence
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import Context, Link, LinkKind, Trace, TraceKind
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor, Value
from tf_graphlint.analysis.values.objects import function_in
from tf_graphlint.analysis.values.queries import map_leaves, pending_of


def name_of(callee: Value | None) -> str:
    function = function_in(callee)
    return f"`{function.name}`" if function else "its function"


def begin(call: Invocation, kind: TraceKind, text: str, site: Site | None = None) -> Context:
    """The context inside an entry point. AutoGraph's state is still the caller's."""
    outer, site = call.context, site or call.site.callee
    if outer.traced:
        return outer.through(text, site)
    return Context(
        traced=True,
        differentiated=outer.differentiated,
        exported=outer.exported,
        caught=outer.caught,
        trace=Trace(kind, global_seed=call.unit.platform.global_seed),
        chain=Link(LinkKind.LIBRARY, text, site),
        premises=outer.premises,
        assumption=outer.assumption,
    )


def as_keras_calls(context: Context, generation: int | None, *, converted_in_keras2: bool = True) -> Context:
    """AutoGraph's state in a function that Keras calls."""
    if not context.traced:
        return context
    if not converted_in_keras2:
        return context.without_autograph("Keras does not apply it to this function")
    if generation == 3:
        return context.without_autograph("Keras 3 applies it to none of the code it calls", by_version=True)
    return context.with_autograph() if generation == 2 else context.but(converted=None)


def run(
    call: Invocation, callee: Value | None, arguments: Arguments, context: Context, bound: int = 0
) -> Value:
    """Runs a callback in the context that `begin` made."""
    unit, trace = call.unit, context.trace

    def once() -> Value:
        inner = Invocation(call.frame, call.site, arguments, context, direct=False, assume=True, bound=bound)
        return inner.run(callee or UNKNOWN)

    result = once()
    map_leaves(result, lambda leaf: _note_returned(call, context, leaf))
    if trace and trace is not call.context.trace:
        # TensorFlow traces twice too, to see whether variables are made only the first time.
        if trace.worth_repeating and unit.budget.exhausted:
            unit.budget.note_cut(
                call.site.callee, context, f"{name_of(callee)} was traced only once: {SPENT}"
            )
        elif trace.worth_repeating:
            trace.repeating, trace.run_start = True, tick()
            once()
            trace.repeating = False
        _leave(trace)
    return result


def _note_returned(call: Invocation, context: Context, leaf: Value) -> Value:
    if pending_of(leaf):
        call.frame.record(Escape(Occurrence(call.site, context, None), Operand(leaf), "returned"))
    return leaf


def _leave(trace: Trace) -> None:
    """The symbolic tensors that were left in attributes and globals are of no use outside."""
    for (namespace, name), site in trace.writes.items():

        def leaked(leaf: Value, site: Site = site) -> Value:
            if not (isinstance(leaf, Tensor) and leaf.symbolic):
                return leaf
            is_certain = trace.kind in ("function", "dataset") and leaf.kind == "dense" and not leaf.pending
            return Tensor(False, leaf.dtype, leaked=site) if is_certain else UNKNOWN

        if name in namespace.names:
            namespace.names[name] = map_leaves(namespace.names[name], leaked)
