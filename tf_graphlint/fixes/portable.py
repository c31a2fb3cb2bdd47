"""Files that are written for every backend of Keras, which a fix should not tie to TensorFlow."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax


@syntax.kept_on_node
def portable_ops(tree: ast.Module) -> str | None:
    """The template for `keras.ops` in a file that imports Keras and not TensorFlow."""
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name: alias
        for node in imports
        for alias in node.names
    }
    if any(name.startswith("tensorflow") for name in names):
        return None
    if "keras.ops" in names:
        return names["keras.ops"].asname or ("ops" if names["keras.ops"].name == "ops" else "keras.ops")
    return "{keras}.ops" if "keras" in names else None


@syntax.kept_on_node
def ops_in_use(tree: ast.Module) -> str | None:
    """Likewise where the file already uses `keras.ops`, and so is written for Keras 3."""
    ops = portable_ops(tree)
    is_used = ops != "{keras}.ops" or any(syntax.dotted(node) == "keras.ops" for node in ast.walk(tree))
    return ops if is_used else None
