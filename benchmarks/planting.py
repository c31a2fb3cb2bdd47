"""Planting NumPy calls in the traced code of real packages.

A call replaces an op whose first argument derives from the first parameter of a `tf.function`, of a
subclass's `call`, or of a helper that they hand it to. The result is not run, so a few may be harmless.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

NUMPY_TWINS = {
    **{f"tf.{name}": name for name in ("reshape", "transpose", "stack", "matmul", "expand_dims", "squeeze")},
    **{f"tf.{name}": name for name in ("sqrt", "exp", "abs", "square", "maximum", "tile", "pad")},
    **{f"tf.reduce_{name}": name for name in ("sum", "mean", "max")},
    "tf.concat": "concatenate",
}


def names_in(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def traced_ops(tree: ast.Module) -> Iterator[ast.expr]:
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    for owner in [tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))]:
        members = [node for node in owner.body if isinstance(node, ast.FunctionDef)]
        callees = functions | {f"self.{member.name}": member for member in members}
        for member in members:
            is_decorated = any(ast.unparse(each).startswith("tf.function") for each in member.decorator_list)
            if is_decorated or (member.name == "call" and getattr(owner, "bases", None)):
                yield from last_ops(member, callees)


def last_ops(
    function: ast.FunctionDef, callees: dict[str, ast.FunctionDef], depth: int = 3
) -> Iterator[ast.expr]:
    """The last op with a twin on what derives from the first parameter, here and in helpers that get it."""
    derived = set([each.arg for each in function.args.args if each.arg not in ("self", "cls")][:1])
    last = None
    for statement in function.body:
        if not isinstance(statement, ast.Assign | ast.Return) or statement.value is None:
            continue
        for call in (node for node in ast.walk(statement.value) if isinstance(node, ast.Call) and node.args):
            name = ast.unparse(call.func)
            if derived.isdisjoint(names_in(call.args[0])) or "shape" in ast.unparse(call.args[0]):
                continue
            if name in NUMPY_TWINS and call.func.lineno == call.func.end_lineno:
                last = call.func
            elif name in callees and depth:
                yield from last_ops(callees[name], callees, depth - 1)
        targets = {name for target in getattr(statement, "targets", ()) for name in names_in(target)} - {
            "self"
        }
        is_static = any(
            word in ast.unparse(statement.value) for word in (".shape", "len(", "_shape", "shape_")
        )
        is_derived = not is_static and not derived.isdisjoint(names_in(statement.value))
        derived = derived | targets if is_derived else derived - targets
    if last:
        yield last


def plant(path: Path) -> list[int]:
    """Replaces ops by NumPy's functions, and returns the rows that they are on afterwards."""
    lines = path.read_bytes().splitlines(keepends=True)
    imports = [
        row for row, line in enumerate(lines) if line.startswith(b"import tensorflow") and b" as tf" in line
    ]
    try:
        ops = set(traced_ops(ast.parse(b"".join(lines)))) if imports else set()
    except SyntaxError:
        return []
    for op in ops:
        line, twin = lines[op.lineno - 1], f"np.{NUMPY_TWINS[ast.unparse(op)]}".encode()
        lines[op.lineno - 1] = line[: op.col_offset] + twin + line[op.end_col_offset :]
    adds_import = b"import numpy as np\n" not in lines
    if ops:
        lines[imports[0]] = b"import numpy as np\n" * adds_import + lines[imports[0]]
        path.write_bytes(b"".join(lines))
    return [op.lineno + adds_import for op in ops]
