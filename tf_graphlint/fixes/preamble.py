"""The imports and helper functions that new code needs, and where in the file they go."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes import helper_library
from tf_graphlint.source import SourceFile

# For each placeholder: the modules that serve as they are, best first.
_MODULES = {
    "tf": ("tensorflow", "tensorflow.compat.v2"),
    "np": ("numpy",),
    "tnp": ("tensorflow.experimental.numpy",),
    "keras": ("keras", "tensorflow.keras"),
}
_IMPORTS = (ast.Import, ast.ImportFrom)


class Unrenderable(Exception):
    """The new code cannot be written into this file without a risk."""


@syntax.kept_on_node
def bound_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """The nodes that bind each name directly in a module, class or function."""
    found: dict[str, list[ast.AST]] = {}
    for node in syntax.own_nodes(scope):
        name = getattr(node, "name", None)
        if isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            name = node.arg
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            name = node.id
        if name:
            found.setdefault(name, []).append(node)
    return found


def _aliases(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each module that a top-level statement is sure to import, with the name that it gets."""
    for part in statement.body if isinstance(statement, ast.Try) else [statement]:
        if isinstance(part, ast.Import):
            yield from ((alias.name, alias.asname or alias.name) for alias in part.names)
        elif isinstance(part, ast.ImportFrom) and not part.level:
            yield from ((f"{part.module}.{alias.name}", alias.asname or alias.name) for alias in part.names)


class Preamble:
    def __init__(self, source: SourceFile, first_use: int) -> None:
        self._source = source
        self._earlier = [
            statement for statement in source.tree.body if source.span(statement).end <= first_use
        ]
        self._imports: list[str] = []
        self._helpers: dict[str, str] = {}
        self._tensorflow: ast.stmt | None = None

    def name_for(self, placeholder: str, ancestors: list[ast.AST]) -> str:
        name = self._helper(placeholder) if placeholder.startswith("_") else self._module(placeholder)
        scopes = [
            node
            for node in ancestors
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        ]
        for node in (node for scope in scopes for node in bound_in(scope).get(name.partition(".")[0], ())):
            if not (isinstance(node, ast.alias) and node.name in _MODULES.get(placeholder, ())):
                raise Unrenderable(f"`{name}` is shadowed")
        return name

    def _module(self, placeholder: str) -> str:
        imported = {
            module: (name, statement)
            for statement in reversed(self._earlier)
            for module, name in _aliases(statement)
        }
        bound = bound_in(self._source.tree)
        for module in (*_MODULES[placeholder], *(["tensorflow.compat.v1"] if placeholder == "tf" else [])):
            name, statement = imported.get(module, ("", None))
            if statement and all(isinstance(node, ast.alias) for node in bound[name.partition(".")[0]]):
                self._tensorflow = statement if placeholder == "tf" else self._tensorflow
                return f"{name}.compat.v2" if module.endswith("v1") else name
        if placeholder == "keras":
            return f"{self._module('tf')}.keras"
        module = _MODULES[placeholder][0]
        others = [node for node in bound.get(placeholder, ()) if getattr(node, "name", None) != module]
        if others and module in bound:
            raise Unrenderable(f"`{placeholder}` and `{module}` are both taken")
        self._imports.append(f"import {module}\n" if others else f"import {module} as {placeholder}\n")
        return module if others else placeholder

    def _helper(self, name: str) -> str:
        alias, bound = self._module("tf"), bound_in(self._source.tree)
        for needed in helper_library.with_dependencies(name):
            text = re.sub(r"\btf\.", f"{alias}.", helper_library.source_of(needed))
            definitions = bound.get(needed, [])
            if not bound.keys().isdisjoint(helper_library.builtins_of(needed)):
                raise Unrenderable(f"a built-in that `{needed}` uses is shadowed")
            if not definitions:
                self._helpers[needed] = self._indented(text)
            elif [_behaviour(node) for node in definitions] != [_behaviour(ast.parse(text).body[0])]:
                raise Unrenderable(f"`{needed}` is taken")
        return name

    def _indented(self, text: str) -> str:
        block = next(
            (s for s in self._source.tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef)), None
        )
        start = self._source.span(block.body[0]).start if block else 0
        unit = self._source.text[self._source.text.rfind("\n", 0, start) + 1 : start]
        if not unit or unit.strip():
            return text
        return re.sub(r"(?m)^(?:    )+", lambda match: unit * (len(match[0]) // 4), text)

    def _after_imports(self, first: ast.stmt | None) -> tuple[int, int]:
        """Where the run of imports from a statement on ends, and where the code after it begins."""
        body, text = self._source.tree.body, self._source.text
        position = (
            body.index(first) if first else int(ast.get_docstring(self._source.tree, clean=False) is not None)
        )
        while body[position] in self._earlier and (
            body[position] is first or isinstance(body[position], _IMPORTS)
        ):
            position += 1
        following = body[position]
        start = self._source.span([*getattr(following, "decorator_list", ()), following][0]).start
        start = text.rfind("\n", 0, start) + 1
        end = text.find("\n", self._source.span(body[position - 1]).end) + 1 if position else start
        if end > start or (position and not end):
            raise Unrenderable("the imports share a line with other code")
        # The comments right above the next statement are its own.
        floor = max(end, self._source.cell_start(start)) if position else start
        while start > floor and text[
            (above := text.rfind("\n", 0, start - 1) + 1) : start
        ].lstrip().startswith("#"):
            start = above
        return (end if end >= self._source.cell_start(start) else start), start

    def edits(self) -> list[Edit]:
        edits, path, text = [], self._source.path, self._source.text
        if self._imports:
            end, _ = self._after_imports(None)
            edits += [Edit(Span(path, end, end), line) for line in dict.fromkeys(self._imports)]
        if self._helpers:
            end, start = self._after_imports(self._tensorflow)
            place = Span(path, start, start)
            blank_lines = (
                len(text[end:start]) - len(text[end:start].rstrip("\n")) - bool(text[end:start].strip())
            )
            if blank_lines < 2 and start != self._source.cell_start(start):
                edits.append(Edit(place, "\n" * (2 - blank_lines)))
            edits += [Edit(place, f"{helper}\n\n\n") for helper in self._helpers.values()]
        return edits


def _behaviour(definition: ast.AST) -> list[str]:
    """A function without its docstring, which a formatter may have changed."""
    return [ast.dump(statement) for statement in getattr(definition, "body", [])[1:]]
