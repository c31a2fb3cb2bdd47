"""The names under which a file knows TensorFlow, NumPy and Keras."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.fixes.scopes.node_parts import body_of

_VERSION_1 = "tensorflow.compat.v1"
_NAMED_BINDINGS = (
    ast.FunctionDef,
    ast.AsyncFunctionDef,
    ast.ClassDef,
    ast.ExceptHandler,
    ast.MatchAs,
    ast.MatchStar,
)
# For each placeholder: the modules that serve, best first.
MODULES = {
    "tf": ("tensorflow", "tensorflow.compat.v2", _VERSION_1),
    "np": ("numpy",),
    "tnp": ("tensorflow.experimental.numpy",),
    "keras": ("keras", "tensorflow.keras"),
    "ops": ("keras.ops", "tensorflow.keras.ops"),
}


class Alias(NamedTuple):
    name: str
    """What new code writes, such as `tf` or `tf.compat.v2`."""
    statement: ast.stmt
    """The statement of the scope's body that holds the import."""

    @property
    def is_optional(self) -> bool:
        """Whether the file is meant to load without the module."""
        return not isinstance(self.statement, ast.Import | ast.ImportFrom)


@syntax.cache_on_node
def bound_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """The nodes that bind each name directly in a module, class or function."""
    found: dict[str, list[ast.AST]] = {}
    for node in syntax.own_nodes(scope):
        name = None
        if isinstance(node, _NAMED_BINDINGS):
            name = node.name
        elif isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            name = node.arg
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            name = node.id
        if isinstance(name, str):
            found.setdefault(name, []).append(node)
    return found


def _modules(statement: ast.stmt) -> Iterator[tuple[ast.alias, str]]:
    if isinstance(statement, ast.Import):
        yield from ((alias, alias.name) for alias in statement.names)
    elif isinstance(statement, ast.ImportFrom) and not statement.level:
        yield from ((alias, f"{statement.module}.{alias.name}") for alias in statement.names)


@syntax.cache_on_node
def imports_version_1(tree: ast.Module) -> bool:
    return any(
        module == _VERSION_1 for each in syntax.own_statements(tree.body) for _, module in _modules(each)
    )


def _run_when_loaded(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.If) and "TYPE_CHECKING" in ast.unparse(statement.test):
        return list(syntax.own_statements(statement.orelse))
    return list(syntax.own_statements([statement]))


@syntax.cache_on_node
def aliases_in(scope: ast.AST) -> dict[str, Alias]:
    """For each placeholder, a name that means that module wherever the scope has it bound."""
    imports: dict[ast.AST, tuple[str, ast.stmt]] = {}
    absences: set[ast.AST] = set()
    for statement in body_of(scope):
        for part in _run_when_loaded(statement):
            imports |= {alias: (module, statement) for alias, module in _modules(part)}
            if (
                isinstance(part, ast.Assign)
                and isinstance(part.value, ast.Constant)
                and part.value.value is None
            ):
                absences.update(part.targets)
    found: dict[str, Alias] = {}
    for placeholder, modules in MODULES.items():
        candidates = [(alias, *entry) for alias, entry in imports.items() if entry[0] in modules]
        for alias, _, statement in sorted(candidates, key=lambda each: modules.index(each[1])):
            assert isinstance(alias, ast.alias)
            name = alias.asname or alias.name
            bindings = [node for node in bound_in(scope)[name.partition(".")[0]] if node not in absences]
            meanings = {_meaning(node, imports, alias) for node in bindings}
            if meanings <= set(modules):
                found.setdefault(
                    placeholder, Alias(name + ".compat.v2" * (_VERSION_1 in meanings), statement)
                )
    return found


def _meaning(binding: ast.AST, imports: dict[ast.AST, tuple[str, ast.stmt]], alias: ast.alias) -> str | None:
    """`import tensorflow.keras` binds `tensorflow` too, and leaves `import tensorflow` what it was."""
    if not isinstance(binding, ast.alias) or binding not in imports:
        return None
    is_submodule = not alias.asname and not binding.asname and "." in binding.name
    return imports[alias if is_submodule else binding][0]
