"""Loops whose form has to change: the invariants of `tf.while_loop`, and loops that Python should run."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Carried, Collected, Iteration
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import items_of, python_type
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes
from tf_graphlint.fixes.rewriters.shapes.ranks import with_keyword
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.fixes.text.templates import Part, Rewrite, call_of, code, joined

# Beyond this, a graph with a copy of the body for each pass takes long to build.
_MOST_PASSES = 64


@fixes("growing-loop-variable", exact_for="any loop variables")
def _while_loop_invariants(fix_site: FixSite[Carried]) -> SiteFix | None:
    """A `tf.while_loop` in which a tensor grows gets `shape_invariants`, with `None` for that axis.

    The loop variables are one flat list or tuple. Not under XLA.
    """
    loop = surroundings.call_of_callee(fix_site.fact.loop)
    calls = api.seen(fix_site, loop, Call) if loop else []
    states = [call.arguments.get(2, "loop_vars") for call in calls if call.callee == "tf.while_loop"]
    items = items_of(states[0]) if states else None
    carried = [fact for fact in fix_site.facts if fact.loop == fix_site.fact.loop]
    if loop is None or not items or len(carried) < len(fix_site.facts) or api.is_compiled(fix_site):
        return None
    body = surroundings.function_of(fix_site.site)
    names = syntax.parameter_names(body) if body else ()
    if len(names) != len(items) or not all(isinstance(item, Tensor) or python_type(item) for item in items):
        return None
    invariants = [_invariant([fact for fact in carried if fact.name == name]) for name in names]
    if None in invariants:
        return None
    is_list = isinstance(states[0], Sequence) and states[0].kind == "list"
    around = "[{}]" if is_list else "({},)" if len(names) == 1 else "({})"
    keyword = code("shape_invariants={0}", joined([*filter(None, invariants)], around=around))
    return with_keyword(loop, keyword, "give the loop a shape invariant")


def _invariant(passes: list[Carried]) -> Part | None:
    """`None` in the code keeps the shape that a loop variable comes with."""
    shapes = [shape for fact in passes for shape in (fact.before.shape, fact.after.shape)]
    known = [shape for shape in shapes if isinstance(shape, tuple)]
    if len(set(known)) < 2:
        return "None"
    if len(known) < len(shapes) or len(set(map(len, known))) > 1:
        return None
    dims = [
        sizes[0] if isinstance(sizes[0], int) and len(set(sizes)) == 1 else None
        for sizes in zip(*known, strict=True)
    ]
    return code("{tf}.TensorShape({0})", str(dims))


@fixes("list-in-tensor-loop", "list.append")
def _in_python(fix_site: FixSite[Any]) -> SiteFix | None:
    """Where the list has to stay one, `for row in x` becomes `for row in tf.unstack(x)`.

    Each loop around the `append` has a static length, and together they make at most 64 passes. Unsafe: the
    length has to be static for every caller.
    """
    if not api.seen(fix_site, fix_site.site, Collected):
        return None
    rewrites, passes = [], 1
    for node in def_use.enclosing(fix_site.site):
        if isinstance(node, ast.While | ast.If):
            return None
        if isinstance(node, ast.For):
            rows = fix_site.site.at(node.iter)
            lengths = {_length(fact) for fact in api.seen(fix_site, rows, Iteration)}
            if None in lengths or any(isinstance(part, ast.If) for part in syntax.own_statements(node.body)):
                return None
            passes *= max(filter(None, lengths), default=1)
            rewrites += [Rewrite(rows, call_of("{tf}.unstack", rows))] * bool(lengths)
    if not rewrites or passes > _MOST_PASSES:
        return None
    caveat = "the loop is unrolled, so its length has to be known while tracing"
    return SiteFix(tuple(rewrites), "loop over `tf.unstack`", (caveat,))


def _length(iteration: Iteration) -> int | None:
    rows = iteration.subject.value
    first = (
        rows.shape[0] if isinstance(rows, Tensor) and isinstance(rows.shape, tuple) and rows.shape else None
    )
    return first if isinstance(first, int) and isinstance(rows, Tensor) and rows.kind == "dense" else None
