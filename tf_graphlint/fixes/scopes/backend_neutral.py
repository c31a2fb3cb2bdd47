"""Files that are written for every backend of Keras, which a fix should not tie to TensorFlow."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.source import trees


@syntax.cache_on_node
def _imports(tree: ast.Module) -> dict[str, ast.alias]:
    """The file's imports by their full names. A relative one begins with a dot."""
    found: dict[str, ast.alias] = {}
    for node in trees.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {prefix + alias.name: alias for alias in node.names}
    return found


@syntax.cache_on_node
def imports_only_keras(tree: ast.Module) -> bool:
    libraries = {name.partition(".")[0] for name in _imports(tree)}
    return "keras" in libraries and "tensorflow" not in libraries


@syntax.cache_on_node
def portable_ops(tree: ast.Module) -> str | None:
    """The template for `keras.ops` in a file that imports Keras, and neither TensorFlow nor its add-ons."""
    names = _imports(tree)
    if any(name.startswith("tensorflow") for name in names):
        return None
    if "keras.ops" in names:
        return names["keras.ops"].asname or ("ops" if names["keras.ops"].name == "ops" else "keras.ops")
    return "{keras}.ops" if "keras" in names else None


@syntax.cache_on_node
def ops_in_use(tree: ast.Module) -> str | None:
    """As `portable_ops`, but only if the file already uses `keras.ops`, and so is written for Keras 3."""
    ops = portable_ops(tree)
    is_used = ops != "{keras}.ops" or any(syntax.dotted(node) == "keras.ops" for node in trees.walk(tree))
    return ops if is_used else None
