"""The code that a bridge runs, and what would change if it ran only once, while tracing."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator
from functools import cached_property

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Entered, Fact, ShapeRead
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import DynamicDim
from tf_graphlint.fixes.bridge_removal.outer_state import changing_reads
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.safety.effects import Effect, own_effect
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.fixes.scopes.node_parts import id_of, owner_of
from tf_graphlint.knowledge import host_libraries


class Callback:
    """From the facts of a unit that was analysed as if the bridge were a plain call."""

    def __init__(self, index: FactIndex, bridge: Site) -> None:
        self._index = index
        self.functions: dict[Site, None] = {}
        self.sites: list[Site] = []
        """Each expression and statement of those functions."""
        self._enter(bridge)
        for site in self.sites:
            self._enter(site)

    def _enter(self, call: Site) -> None:
        for fact in self._traced_at(call):
            if isinstance(fact, Entered) and (function := fact.function.site) not in self.functions:
                self.functions[function] = None
                own = (function.at(node) for node in _run_by(function.node))
                self.sites += sorted(own, key=lambda site: site.span)

    def _traced_at(self, site: Site) -> list[Fact]:
        return [fact for fact in self._index.facts_at(site) if fact.context.traced and fact.site == site]

    @cached_property
    def faults(self) -> list[Site]:
        return [site for site in self.sites if self._index.check_results.get(site)]

    def left_in_python(self, rewritten: Container[Site]) -> Iterator[Site]:
        """What is not known to do nothing but compute, and so may have to happen on every call."""
        for site in self.sites:
            if site in rewritten or self._is_never_run(site) or _fills_own_container(site):
                continue
            if own_effect(site, self._traced_at(site)) is Effect.IN_PYTHON:
                yield site

    def _is_never_run(self, site: Site) -> bool:
        """An error is raised as before, or is a fault of its own. And no tensor is `None`."""
        around = def_use.enclosing(site)
        if any(isinstance(node, ast.Raise) for node in around):
            return True
        return any(map(_tests_for_none, around)) and not self._traced_at(site)

    def caveats(self, rewritten: Container[Site]) -> Iterator[str]:
        for site in self.sites:
            for fact in self._traced_at(site):
                if isinstance(fact, ShapeRead) and not (fact.owner.pending or _is_known(fact)):
                    yield f"{site.quoted} is taken to be known while tracing"
                if isinstance(fact, Call) and site not in rewritten and _reads_files(fact):
                    yield f"{site.quoted} now runs once, while tracing"
        for read in changing_reads(self.sites, self._index.sources):
            yield f"{read.quoted} is now read once, while tracing, and other code changes it"


def _run_by(function: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """Without its annotations, and without the functions that it only defines."""
    assert isinstance(function, surroundings.FUNCTIONS)
    unvisited: list[ast.AST] = [function.body] if isinstance(function, ast.Lambda) else [*function.body]
    while unvisited:
        node = unvisited.pop()
        if isinstance(node, ast.expr | ast.stmt):
            yield node
        if not isinstance(node, surroundings.FUNCTIONS):
            hint = node.annotation if isinstance(node, ast.AnnAssign) else None
            unvisited += (child for child in ast.iter_child_nodes(node) if child is not hint)


def _tests_for_none(node: ast.AST) -> bool:
    match node:
        case ast.If(test=ast.Compare(ast.Name(), [ast.Is() | ast.IsNot()], [ast.Constant(None)])):
            return True
    return False


def _fills_own_container(site: Site) -> bool:
    """As in `rows.append(row)` or `named["x"] = x`, where the same function made the list or dictionary."""
    name = def_use.list_appended_to(site.node)
    if isinstance(site.node, ast.Subscript):
        name = id_of(owner_of(site.node))
    if not name or surroundings.is_parameter(site, name):
        return False
    stores = [surroundings.parent_of(store) for store in surroundings.mentions(site, name, ast.Store)]
    made = [store.value for store in stores if isinstance(store, ast.Assign) and syntax.targets_of(store)]
    return any(isinstance(value, ast.List | ast.Dict) for value in made)


def _is_known(read: ShapeRead) -> bool:
    """A size that is known to be missing is a fault with a fix of its own."""
    shape = read.owner.shape
    return isinstance(shape, tuple) and all(isinstance(dim, int | DynamicDim) for dim in shape)


def _reads_files(call: Call) -> bool:
    is_on_host = not call.callee.startswith(("tf.", "tensor.", "str.", "os.path."))
    return is_on_host and host_libraries.takes_text(call.callee)
