"""Where eager code takes the result of a fixed function, which is now a tensor.

The interpreter follows a pending tensor only through traced code. Here the uses in eager code are read
from the text, and each one that is not known to take a tensor makes the fix unsafe.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.pending import SourceSite, add_ungrouped
from tf_graphlint.analysis.values.queries import map_leaves, pending_of
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.hazards import tensor_takers
from tf_graphlint.fixes.scopes.node_parts import decorators_of
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, function_of, parent_of
from tf_graphlint.source import SourceFile, trees

_TRACING_RECEIVERS = ("dataset.", "model.", "layer.")


class Exposure(NamedTuple):
    names: frozenset[str]
    """The names by which another file could reach the changed code or its results."""
    caveats: tuple[str, ...]


class EagerResults:
    def __init__(self, fact_index: FactIndex) -> None:
        self.facts = fact_index.facts
        self._unit = fact_index.unit
        self.entries: dict[ast.AST, list[Entered]] = defaultdict(list)
        self._returning: dict[SourceSite, list[Site]] = defaultdict(list)
        for entry in self._unit.log.facts:
            if isinstance(entry, Entered):
                self.entries[entry.function.node].append(entry)
                for source_site in _source_sites(entry.result):
                    self._returning[source_site].append(entry.function.site)

    @cached_property
    def sources(self) -> list[SourceFile]:
        return [
            self._unit.project.source(path)
            for path in sorted({self._unit.root, *self._unit.imports.files_read})
        ]

    def exposure(self, group: Iterable[Site]) -> Exposure:
        """How a fix that rewrites these sites can affect eager code."""
        search = _Search(self)
        for site in group:
            search.changes(site)
            for function in self._returning.get(site, ()):
                search.returns_tensor(function)
        search.run()
        return Exposure(frozenset(search.names), tuple(search.caveats))


class _Search:
    def __init__(self, results: EagerResults) -> None:
        self._results = results
        self._changed: set[ast.AST] = set()
        self._returning: set[ast.AST] = set()
        self._followed: set[Site] = set()
        self._unvisited: list[Site] = []
        self.names: set[str] = set()
        self.caveats: dict[str, None] = {}

    def changes(self, site: Site) -> None:
        function = function_of(site)
        if function is None or function in self._changed:
            return
        self._changed.add(function)
        if name := _name_of(site.at(function)):
            self._expose(name)
        if any(entry.context.caught for entry in self._eager_entries(function)):
            self.caveats["eager code catches this function's errors, and TensorFlow raises other ones"] = None

    def returns_tensor(self, function: Site) -> None:
        node = function.node
        if node in self._returning:
            return
        self._returning.add(node)
        entries = self._eager_entries(node)
        is_always_traced = decorators_of(node) and node in self._results.entries and not entries
        if is_always_traced:
            return
        self._unvisited += [entry.site for entry in entries if isinstance(entry.site.node, ast.Call)]
        if name := _name_of(function):
            self._expose(name)
            for reference in self._references(function, name):
                self._refers(reference)
        elif isinstance(node, ast.Lambda):
            self._refers(function)
        elif isinstance(owner := parent_of(function), ast.ClassDef):
            self._expose(owner.name)

    def run(self) -> None:
        while self._unvisited:
            value = self._unvisited.pop()
            if value not in self._followed and not self._is_traced(value):
                self._followed.add(value)
                self._follow(value)

    def _follow(self, value: Site) -> None:
        flow = tensor_takers.flow_of(value)
        if flow is None:
            use = value.at(next(n for n in ancestors_of(value) if isinstance(n, ast.expr | ast.stmt)))
            self.caveats[f"eager code gets a tensor in place of a host value, in {use.quoted}"] = None
            return
        self._unvisited += flow.onward
        for name in flow.global_names:
            self._expose(name)
        if flow.is_returned and (function := function_of(value)):
            self.returns_tensor(value.at(function))

    def _refers(self, reference: Site) -> None:
        """The function is called here, or handed on."""
        call = parent_of(reference)
        if isinstance(call, ast.keyword):
            call = list(ancestors_of(reference))[1]
        if not isinstance(call, ast.Call) or self._is_traced(reference):
            return
        site = reference.at(call)
        if call.func is reference.node:
            self._unvisited.append(site)
        elif not self._is_followed(site):
            self.caveats[f"the function is handed to {site.callee.quoted}, which may expect a host value"] = (
                None
            )

    def _is_followed(self, call: Site) -> bool:
        """Whether the interpreter saw what the callee does with a function, or the callee is TensorFlow's."""
        return tensor_takers.hands_to_tensorflow(call) or any(
            isinstance(fact, Entered)
            or (isinstance(fact, Call) and fact.callee.startswith(_TRACING_RECEIVERS))
            for fact in self._results.facts.get(call, ())
        )

    def _is_traced(self, site: Site) -> bool:
        function = function_of(site)
        return function is not None and any(e.context.traced for e in self._results.entries.get(function, ()))

    def _eager_entries(self, function: ast.AST) -> list[Entered]:
        return [entry for entry in self._results.entries.get(function, ()) if not entry.context.traced]

    def _references(self, function: Site, name: str) -> Iterator[Site]:
        is_method = isinstance(parent_of(function), ast.ClassDef)
        for source in self._results.sources:
            for node in _loads_by_name(source.tree).get(name, ()) if name in source.text else ():
                site = Site(source, node)
                is_ours = isinstance(node, ast.Attribute) or not is_method
                if is_ours and not tensor_takers.library_name(site):
                    yield site

    def _expose(self, name: str) -> None:
        if name in self.names:
            return
        self.names.add(name)
        notebooks = (source for source in self._results.sources if source.is_notebook)
        if any(re.search(rf"\b{name}\b", source.masked_text) for source in notebooks):
            self.caveats[f"a magic or a cell that was not analysed uses `{name}`"] = None


def _source_sites(result: Value) -> set[SourceSite]:
    found: set[SourceSite] = set()

    def note(leaf: Value) -> Value:
        if pending := pending_of(leaf):
            add_ungrouped(found, pending.source_sites)
        return leaf

    map_leaves(result, note)
    return found


def _name_of(function: Site) -> str | None:
    """The name that a caller writes. None for special methods and `call`, which are called implicitly."""
    node: FunctionNode | ast.AST = function.node
    parent = parent_of(function)
    if isinstance(node, ast.Lambda):
        target = parent.targets[0] if isinstance(parent, ast.Assign) else None
        return (syntax.dotted(target) or "").rpartition(".")[2] or None if target else None
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    is_implicit = isinstance(parent, ast.ClassDef) and (node.name == "call" or node.name.endswith("__"))
    return None if is_implicit else node.name


@syntax.cache_on_node
def _loads_by_name(tree: ast.Module) -> dict[str, list[ast.expr]]:
    """A name that was imported under an alias is listed with that alias's uses."""
    loads: dict[str, list[ast.expr]] = defaultdict(list)
    aliases = []
    for node in trees.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            loads[node.id if isinstance(node, ast.Name) else node.attr].append(node)
        elif isinstance(node, ast.alias) and node.asname and node.asname != node.name:
            aliases.append((node.name, node.asname))
    for name, alias in aliases:
        loads[name] += loads[alias]
    return dict(loads)
