"""The imports and helper functions that new code needs, and where in the file they go."""

from __future__ import annotations

import ast
import re
import string
from collections.abc import Callable
from itertools import takewhile

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.aliases import MODULES, Alias, aliases_in, bound_in
from tf_graphlint.fixes.scopes.backend_neutral import imports_only_keras
from tf_graphlint.fixes.scopes.node_parts import body_of, decorators_of, id_of
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS, ancestors_of
from tf_graphlint.fixes.text import helper_source
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.source import SourceFile, trees

_IMPORTS = (ast.Import, ast.ImportFrom)
_DECLARATIONS = (*_IMPORTS, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FRAMEWORKS = ("tensorflow", "keras", "tf_keras")

Meaning = Callable[[SourceFile, str], str]
"""The canonical name of the library that a global name of a file stands for, or ""."""


class Unrenderable(Exception):
    """The new code cannot be written into this file without a risk."""


@syntax.cache_on_node
def _header(tree: ast.Module) -> list[ast.stmt]:
    """The docstring and the statements up to the last import that comes before any function or class."""
    length = int(ast.get_docstring(tree, clean=False) is not None)
    for position, statement in enumerate(tree.body):
        if any(isinstance(node, (*FUNCTIONS, ast.ClassDef)) for node in trees.walk(statement)):
            break
        if any(isinstance(part, _IMPORTS) for part in syntax.own_statements([statement])):
            length = position + 1
    return tree.body[:length]


class Preamble:
    def __init__(self, source: SourceFile, first_use: int, meaning: Meaning) -> None:
        self._meaning = meaning
        self._source = source
        self._first_use = first_use
        self._header = list(filter(self._precedes, _header(source.tree)))
        self._imports: dict[str, str] = {}
        self._helpers: dict[str, str] = {}

    def _precedes(self, node: ast.AST) -> bool:
        return self._source.span(node).end <= self._first_use

    def name_for(self, placeholder: str, site: Site) -> str:
        scopes = [node for node in ancestors_of(site) if isinstance(node, FUNCTIONS)]
        if placeholder.startswith("_"):
            return _unshadowed(self._helper(placeholder, bool(scopes)), scopes)
        if placeholder == "ops":
            # A file that has `from keras import ops` gets `ops.sum`, and no second import.
            own = self._imported("ops")
            is_usable = own and not own.is_optional and not _is_shadowed(own.name, scopes)
            return own.name if own and is_usable else f"{self.name_for('keras', site)}.ops"
        for depth, scope in enumerate(scopes):
            local = aliases_in(scope).get(placeholder)
            if local and not local.is_optional and (depth or self._precedes(local.statement)):
                return _unshadowed(local.name, scopes[:depth])
        if alias := self._imported(placeholder) or (self._imported_in_time(placeholder) if scopes else None):
            return _unshadowed(alias.name, scopes)
        if placeholder == "keras" and not imports_only_keras(self._source.tree):
            return f"{self.name_for('tf', site)}.keras"
        return _unshadowed(self._import(placeholder), scopes)

    def define(self, template: str, site: Site) -> None:
        """Adds a class after the helpers, where the module of its base has to be loaded already."""
        outermost = site.at(next(part for part in self._source.tree.body if site.at(part).holds(site)))
        fields = [field for _, field, _, _ in string.Formatter().parse(template) if field]
        text = template.format_map({field: self.name_for(field, outermost) for field in fields})
        base = self._imported("keras") or self._imported("tf")
        if base and (base.is_optional or base.statement not in self._header):
            raise Unrenderable("Keras is not imported at the top of the file")
        self._helpers[text] = self._indented(text)

    def _imported(self, placeholder: str) -> Alias | None:
        alias = self._alias(placeholder)
        return alias if alias and self._precedes(alias.statement) else None

    def _alias(self, placeholder: str) -> Alias | None:
        """The file's own import of a module, or one of the usual name from another file of the project."""
        tree = self._source.tree
        if alias := aliases_in(tree).get(placeholder):
            return alias
        bindings = bound_in(tree).get(placeholder) or bound_in(tree).get("*", [])
        statements = [each for each in tree.body if isinstance(each, ast.ImportFrom)]
        statements = [each for each in statements if not set(each.names).isdisjoint(bindings)]
        is_taken = bool(bindings) and len(statements) == len(bindings) and placeholder in ("tf", "np")
        if is_taken and self._meaning(self._source, placeholder) == placeholder:
            return Alias(placeholder, statements[-1])
        return None

    def _imported_in_time(self, placeholder: str) -> Alias | None:
        """An import further down serves a function that nothing can call before it."""
        alias, body = self._alias(placeholder), self._source.tree.body
        if alias is None or alias.is_optional:
            return None
        earlier = body[: body.index(alias.statement)]
        own = {each.name for each in earlier if isinstance(each, ast.FunctionDef | ast.ClassDef)}
        for statement in (each for each in earlier if not self._precedes(each)):
            # The body of a function does not run yet, unless a decorator calls it.
            is_deferred = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
            has_use = self._source.span(statement).start <= self._first_use
            if not is_deferred and (has_use or not own.isdisjoint(syntax.names_read(statement))):
                return None
        return alias

    def _import(self, placeholder: str) -> str:
        module, bound = MODULES[placeholder][0], bound_in(self._source.tree)
        others = [
            node
            for node in bound.get(placeholder, ())
            if not (isinstance(node, ast.alias) and node.name == module)
        ]
        if others and module in bound:
            raise Unrenderable(f"`{placeholder}` and `{module}` are both taken")
        is_plain = others or module == placeholder
        self._imports[placeholder] = (
            f"import {module}\n" if is_plain else f"import {module} as {placeholder}\n"
        )
        return module if others else placeholder

    def _helper(self, name: str, runs_later: bool) -> str:
        bound = bound_in(self._source.tree)
        for needed in helper_source.with_dependencies(name, helper_source.imported_by(self._source.tree)):
            if not bound.keys().isdisjoint(helper_source.builtins_of(needed)):
                raise Unrenderable(f"a built-in that `{needed}` uses is shadowed")
            text, definitions = self._helper_text(needed), bound.get(needed, [])
            if not definitions:
                self._helpers[needed] = text
            elif {_behaviour(node) for node in definitions} != {_behaviour(ast.parse(text).body[0])}:
                raise Unrenderable(f"`{needed}` is taken")
            elif not (runs_later or any(map(self._precedes, definitions))):
                raise Unrenderable(f"`{needed}` is defined too late")
        return name

    def _helper_text(self, name: str) -> str:
        """A file that loads without TensorFlow, or imports it late, must go on doing so."""
        tree = self._source.tree
        alias = self._alias("tf")
        is_lazy = alias.is_optional or alias.statement not in self._header if alias else _imports_lazily(tree)
        if is_lazy:
            text = helper_source.self_contained(name)
        else:
            text = helper_source.source_of(name, alias.name if alias else self._import("tf"))
        return self._indented(text)

    def _indented(self, text: str) -> str:
        unit = style_of(self._source).indent
        return re.sub(r"(?m)^(?:    )+", lambda match: unit * (len(match[0]) // 4), text)

    def _gap_after(self, length: int) -> tuple[int, int]:
        """Where the first statements end, and where the code after them begins."""
        body, text = self._source.tree.body, self._source.text
        following = body[length]
        start = self._source.span([*decorators_of(following), following][0]).start
        start = text.rfind("\n", 0, start) + 1
        end = text.find("\n", self._source.span(body[length - 1]).end) + 1 if length else start
        if end > start or (length and not end):
            raise Unrenderable("the imports share a line with other code")
        # The comments right above the next statement are its own.
        floor = max(end, self._source.cell_start(start))
        while (
            start > floor and text[(above := text.rfind("\n", 0, start - 1) + 1) : start].lstrip()[:1] == "#"
        ):
            start = above
        return (end if end >= self._source.cell_start(start) else start), start

    def _import_place(self) -> tuple[int, str]:
        """Where a sorter would most often put an import, and the blank lines that have to follow it."""
        first = max(int(ast.get_docstring(self._source.tree, clean=False) is not None), self._after_set_up())
        run = list(takewhile(lambda statement: isinstance(statement, _IMPORTS), self._header[first:]))
        ahead = [
            position
            for position, statement in enumerate(run, first)
            if isinstance(statement, ast.Import)
            or (isinstance(statement, ast.ImportFrom) and statement.module == "__future__")
        ]
        if ahead:
            return self._gap_after(ahead[-1] + 1)[0], ""
        return self._gap_after(first)[1], "" if run else "\n\n"

    def _after_set_up(self) -> int:
        """The position of the file's first import of TensorFlow, if something is set up for it, or else 0.

        `!pip install` and `os.environ[...] = ...` have to run before TensorFlow is loaded.
        """
        body, source = self._source.tree.body, self._source
        position = next((n for n, each in enumerate(body) if _loads_framework(each)), None)
        if position is None or self._imports.keys() == {"np"}:
            return 0
        start = source.span(body[position]).start
        has_magic = source.shown_text[:start] != source.text[:start]
        if not (has_magic or any(map(_sets_environment, body[:position]))):
            return 0
        if body[position] not in self._header or not isinstance(body[position], _IMPORTS):
            raise Unrenderable("TensorFlow would be imported before it is set up")
        return position

    def edits(self) -> list[Edit]:
        edits, path, text = [], self._source.path, self._source.text
        if self._imports:
            place, blank = self._import_place()
            edits += [Edit(Span(path, place, place), line + blank) for line in sorted(self._imports.values())]
        if self._helpers:
            end, start = self._gap_after(len(self._header))
            gap, span = text[end:start], Span(path, start, start)
            blank_lines = len(gap) - len(gap.rstrip("\n")) - bool(gap.strip())
            follows_code = any(not isinstance(statement, ast.Expr) for statement in self._header)
            if blank_lines < 2 and follows_code and start != self._source.cell_start(start):
                edits.append(Edit(span, "\n" * (2 - blank_lines)))
            edits += [Edit(span, f"{helper}\n\n\n") for helper in self._helpers.values()]
        return edits


@syntax.cache_on_node
def _imports_lazily(tree: ast.Module) -> bool:
    functions = (node for node in trees.walk(tree) if isinstance(node, ast.FunctionDef))
    return any("tf" in aliases_in(function) for function in functions)


def _loads_framework(statement: ast.stmt) -> bool:
    imports = [each for each in syntax.own_statements([statement]) if isinstance(each, _IMPORTS)]
    modules = [getattr(each, "module", None) or alias.name for each in imports for alias in each.names]
    return any(module.partition(".")[0] in _FRAMEWORKS for module in modules)


def _sets_environment(statement: ast.stmt) -> bool:
    """Any call or store outside a definition may change what an import finds, or how it starts."""
    if isinstance(statement, _DECLARATIONS):
        return False
    parts = list(syntax.own_statements([statement]))
    stores = (target for part in parts for target in syntax.targets_of(part))
    calls = (part.value for part in parts if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call))
    return any(id_of(call.func) != "print" for call in calls) or not all(
        isinstance(target, ast.Name) for target in stores
    )


def _is_shadowed(name: str, scopes: list[FunctionNode]) -> bool:
    return any(name.partition(".")[0] in bound_in(scope) for scope in scopes)


def _unshadowed(name: str, scopes: list[FunctionNode]) -> str:
    if _is_shadowed(name, scopes):
        raise Unrenderable(f"`{name}` is shadowed")
    return name


def _behaviour(definition: ast.AST) -> tuple[str, ...]:
    """A function without its docstring, which a formatter may have changed."""
    return tuple(ast.dump(statement) for statement in body_of(definition)[1:])
