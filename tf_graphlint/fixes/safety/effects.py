"""What running a piece of code can do besides giving a value. Only what a call resolves to counts."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from enum import IntEnum

from tf_graphlint.analysis.facts import Call, Draw, Entered, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.knowledge.names import words

FactsAt = Callable[[Site], Iterable[Fact]]

_OPS = ("tf.", "keras.", "tfa.", "tensor_array.", "table.", "metric.", "loss.", "optimizer.", "tape.")
_COMPUTE = ("np.", "math.", "os.path.", "str.", "array.", "shape.", "cv2.", "scipy.", "skimage.")
_READING = words(
    """abs all any bool dict enumerate float format int isinstance len list max min pow range reversed round
    slice sorted str sum tuple zip""",
    "builtins.",
) | words("dict.get dict.keys dict.values dict.items list.index")
_HARMLESS_OPS = words(
    """reduce_all reduce_any reduce_sum reduce_mean reduce_max reduce_min logical_and logical_or logical_not
    is_nan is_inf is_finite equal not_equal less less_equal greater greater_equal abs cast size rank shape"""
)


class Effect(IntEnum):
    """Each includes those before it."""

    NONE = 0
    RAISES = 1
    IN_GRAPH = 2
    """It may draw a number or assign a variable, by ops that run only when their branch does."""
    IN_PYTHON = 3


def effect_of(site: Site, facts_at: FactsAt, fixed: frozenset[Site] = frozenset()) -> Effect:
    """Of the code and all that it calls. `fixed` holds the sites that become ops."""
    worst, blocks = Effect.NONE, [site]
    for block in blocks:
        for node in (node for node in ast.walk(block.node) if isinstance(node, ast.expr | ast.stmt)):
            place = block.at(node)
            facts = list(facts_at(place)) if isinstance(node, ast.Call) else []
            called = {fact.function.site for fact in facts if isinstance(fact, Entered)}
            blocks += called.difference(blocks)
            own = own_effect(place, facts)
            worst = max(worst, min(own, Effect.IN_GRAPH) if place in fixed else own)
    return worst


def own_effect(site: Site, facts: list[Fact]) -> Effect:
    match site.node:
        case ast.Call():
            return max(map(_of_call, facts), default=Effect.IN_PYTHON)
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return Effect.IN_PYTHON
        case ast.Global() | ast.Nonlocal() | ast.Raise() | ast.Yield() | ast.YieldFrom() | ast.Await():
            return Effect.IN_PYTHON
        case ast.Subscript() | ast.BinOp(op=ast.FloorDiv() | ast.Mod() | ast.Pow()):
            return Effect.RAISES
    return Effect.NONE


def _of_call(fact: Fact) -> Effect:
    if isinstance(fact, Draw):
        return Effect.IN_PYTHON
    if not isinstance(fact, Call):
        return Effect.RAISES if isinstance(fact, Entered) else Effect.NONE
    callee = fact.callee
    if callee.startswith(_OPS) and fact.method in _HARMLESS_OPS:
        return Effect.NONE
    is_stateful = (
        "random" in callee or fact.method.startswith(("assign", "scatter_")) or fact.method == "print"
    )
    if callee.startswith(("tf.", "keras.", "tensor.")):
        return Effect.IN_GRAPH if is_stateful else Effect.RAISES
    if callee.startswith(_OPS) or callee in ("layer.__call__", "model.__call__"):
        return Effect.IN_GRAPH
    writes = fact.method.startswith(
        ("save", "imwrite", "imsave", "imshow", "tofile", "put", "fill", "copyto")
    )
    is_pure = callee in _READING or (callee.startswith(_COMPUTE) and not (is_stateful or writes))
    return Effect.RAISES if is_pure else Effect.IN_PYTHON
