"""Whether the uses of a Python number can take a tensor in its place."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.queries import leaves, python_type
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite
from tf_graphlint.fixes.consumers.loop_limits import is_integer
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.knowledge import tf_argument_needs


def dtype_for(fix_site: FixSite[Any], use: Site, kind: str, *, is_converted: bool) -> str | None:
    """The dtype that a use needs its `int` or `float` in: "" for any, and None if it cannot take a tensor."""
    parent, call = surroundings.parent_of(use), api.call_taking(fix_site, use)
    if call and call.callee in ("tf.cast", "tf.print"):
        return ""
    if call and call.callee.startswith("tf.summary."):
        return "int64" if kind == "int" else ""
    if kind == "float":
        is_op = call is not None and call.callee.startswith(("tf.", "tensor.assign"))
        is_option = isinstance(parent, ast.keyword) or (
            call is not None and call.callee in tf_argument_needs.PYTHON_VALUES
        )
        return "float32" if (is_op and not is_option) or isinstance(parent, ast.BinOp) else None
    if isinstance(parent, ast.List | ast.Tuple):
        return "" if _is_stateless_seed(fix_site, use.at(parent)) else None
    if isinstance(parent, ast.Compare):
        is_simple = is_converted and all(map(is_integer, parent.comparators))
        return "" if is_simple and _guards_only_ops(fix_site, use.at(parent)) else None
    if isinstance(parent, ast.BinOp) and not isinstance(parent.op, ast.Div | ast.Pow):
        is_simple = is_integer(parent.left) or is_integer(parent.right)
        return dtype_for(fix_site, use.at(parent), kind, is_converted=is_converted) if is_simple else None
    return None


def _is_stateless_seed(fix_site: FixSite[Any], pair: Site) -> bool:
    """Whether two Python integers are the `seed` of a stateless op, which takes a tensor of them too."""
    call = api.call_taking(fix_site, pair)
    if call is None or not call.callee.startswith(("tf.random.stateless_", "tf.image.stateless_")):
        return False
    seed = call.arguments.keywords.get("seed") or call.arguments.operand(
        1 if call.callee.startswith("tf.random.") else len(call.arguments.positional) - 1
    )
    return seed is not None and seed.site == pair and all(python_type(v) == "int" for v in leaves(seed.value))


def _guards_only_ops(fix_site: FixSite[Any], test: Site) -> bool:
    """Whether a test belongs to an `if` that does the same as `tf.cond`."""
    branch = surroundings.parent_of(test)
    if not isinstance(branch, ast.If):
        return False
    calls = [
        api.seen(fix_site, test.at(statement.value), Call) if isinstance(statement, ast.Expr) else []
        for statement in (*branch.body, *branch.orelse)
    ]
    return all(found and found[0].callee.startswith(("tf.", "tensor.assign")) for found in calls)
