"""A unit's facts and check results, indexed once for all the fixes that are planned from them."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import chain

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import (
    Branches,
    Call,
    Carried,
    Choice,
    Draw,
    Entered,
    Escape,
    Fact,
    Iteration,
    NotFollowed,
    Operation,
)
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import MUTED
from tf_graphlint.analysis.values.immutable import NoneDimValue, Shape, StaticOrDynamicShape, Tensor, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.pending import SiteGroup, SourceSite, add_ungrouped
from tf_graphlint.analysis.values.pending_uses import producers
from tf_graphlint.analysis.values.queries import definite, leaves, map_leaves, pending_of, python_type
from tf_graphlint.checks.operands import receiver_of
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.fixes.scopes.aliases import imports_version_1
from tf_graphlint.fixes.scopes.surroundings import function_of, parent_of
from tf_graphlint.source import SourceFile, trees

_MIXING_DATASETS = ("sample_from_datasets", "choose_from_datasets")
_LOADING = "keras.models.load_model"


def is_returned(fact: Fact) -> bool:
    """Everything returned to a library shares one site, so such a fact must not link values into a group."""
    return isinstance(fact, Escape) and fact.construct == "returned"


class FactIndex:
    def __init__(self, unit: Unit, check_results: list[CheckResult]) -> None:
        self.unit = unit
        self.facts: dict[Site, list[Fact]] = defaultdict(list)
        self.check_results: dict[Site, list[CheckResult]] = defaultdict(list)
        self._searches: dict[tuple[Site, object], list[Site]] = {}
        # A function that has no caller yet is run on unknown values. That is no call, once one has turned up.
        self._recorded = [
            fact
            for fact in unit.log.facts
            if fact.context.traced or fact.context.assumption not in unit.log.overruled
        ]
        for fact in (fact for fact in self._recorded if not isinstance(fact, NotFollowed)):
            self.facts[fact.site].append(fact)
            if isinstance(fact, Entered) and fact.function.site != fact.site:
                self.facts[fact.function.site].append(fact)
        for check_result in check_results:
            if check_result.rule.default:
                self.check_results[check_result.fact.site].append(check_result)

    def group_of(self, start: Site) -> list[Site]:
        """All the sites that pending tensors link to one, in the order of the text."""
        group: set[SourceSite] = {start}
        unvisited = list(group)
        while unvisited:
            linked = self._linked_to(unvisited.pop())
            unvisited += linked - group
            group |= linked
        sites = (source_site for source_site in group if isinstance(source_site, Site))
        return sorted(sites, key=lambda site: (site.span, type(site.node).__name__))

    def _linked_to(self, source_site: SourceSite) -> set[SourceSite]:
        uses = self.unit.log.uses
        later: set[SourceSite] = {use.site for use in uses.direct(source_site) if not is_returned(use)}
        later.update(uses.site_groups_with(source_site))
        if isinstance(source_site, SiteGroup):
            return later | source_site.source_sites
        later.update(self._reductions.get(source_site, ()))
        return later.union(*(producers(fact) for fact in self.facts[source_site] if not is_returned(fact)))

    @cached_property
    def _reductions(self) -> dict[Site, list[Site]]:
        """The fault in `any(x)` is at `x`, and the new tensor is the call's. Each leads to the other."""
        found: dict[Site, list[Site]] = {}
        for site in (fact.site for fact in self._recorded if isinstance(fact, Iteration)):
            calls = self.facts_at(site.at(parent)) if isinstance(parent := parent_of(site), ast.Call) else ()
            for call in (call for call in calls if isinstance(call, Call) and call.gives_pending):
                found[site], found[call.site] = [call.site], [site]
        return found

    @cached_property
    def choices(self) -> dict[ast.AST | None, list[Fact]]:
        """What the branches and the loops on tensors give, by the function that has them."""
        found: dict[ast.AST | None, list[Fact]] = defaultdict(list)
        for fact in self._recorded:
            if isinstance(fact, Choice | Branches | Carried):
                found[function_of(fact.site)].append(fact)
        return found

    @cached_property
    def swallowed(self) -> dict[ast.AST | None, Site]:
        """For each function, host code that fails while tracing within a `try`, and so has no finding."""
        calls = (fact for fact in self._recorded if isinstance(fact, Call) and fact.context.caught - {MUTED})
        failing = (call for call in calls if call.gives_pending and not self.check_results.get(call.site))
        return {function_of(call.site): call.site for call in failing}

    @cached_property
    def not_followed(self) -> set[Site]:
        return {fact.site for fact in self._recorded if isinstance(fact, NotFollowed)}

    @cached_property
    def loaded_model(self) -> Site | None:
        """A place that reads a model, with its dtype policies, from a file."""
        calls = (fact for fact in self._recorded if isinstance(fact, Call))
        made = ((call.site, receiver_of(call)) for call in calls if call.callee == "model.__init__")
        return next((site for site, model in made if model and model.library_class == _LOADING), None)

    @cached_property
    def user_of_element_dtypes(self) -> Site | None:
        """Code that sets dtypes of its own against those of a dataset."""
        calls = (fact for fact in self._recorded if isinstance(fact, Call))
        signatures = (
            Site(source, node.value)
            for source in self.sources
            for node in trees.walk(source.tree)
            if isinstance(node, ast.keyword) and node.arg == "input_signature"
        )
        return next(chain((call.site for call in calls if _sets_dtypes(call)), signatures), None)

    @cached_property
    def values(self) -> dict[Site, list[Value]]:
        """What each expression was seen to be while tracing."""
        found: dict[Site, list[Value]] = defaultdict(list)
        for fact in (fact for fact in self._recorded if fact.context.traced):
            for operand in fact.operands:
                if operand.site:
                    found[operand.site].append(definite(operand.value))
            if isinstance(fact, Operation | Draw) or (isinstance(fact, Call) and fact.direct):
                found[fact.site].append(definite(fact.result))
        return dict(found)

    @cached_property
    def python_operands(self) -> set[Site | None]:
        """The expressions that hold a Python number, string or list for some eager caller."""
        operands = (
            operand for fact in self._recorded if not fact.context.traced for operand in fact.operands
        )
        return {site for value, site in operands if python_type(value) or isinstance(value, Sequence)}

    def search(self, function: Site, test: Callable[[Site, FactIndex], bool]) -> list[Site]:
        """The expressions of a function that pass a test. Its many fixes share one search."""
        if (function, test) not in self._searches:
            sites = (function.at(node) for node in ast.walk(function.node) if isinstance(node, ast.expr))
            self._searches[function, test] = [site for site in sites if test(site, self)]
        return self._searches[function, test]

    def library_named(self, source: SourceFile, name: str) -> str:
        """The canonical name of what a global name of a file stands for, or "" if that is no library."""
        # The analysis gives `tf.compat.v1` the name of `tf`, though some of its ops differ.
        if any(imports_version_1(each.tree) for each in self.sources):
            return ""
        module = next((each for each in self.unit.imports.modules.values() if each.source == source), None)
        return scopes.library_name(self.unit, module, ast.Name(name, ast.Load())) if module else ""

    def facts_at(self, site: Site) -> list[Fact]:
        return self.facts.get(site, [])

    @cached_property
    def sources(self) -> list[SourceFile]:
        return self.unit.parsed_sources()

    @cached_property
    def entries(self) -> dict[ast.AST, list[Entered]]:
        """Each run of a function, by its definition."""
        found: dict[ast.AST, list[Entered]] = defaultdict(list)
        for fact in self._recorded:
            if isinstance(fact, Entered):
                found[fact.function.node].append(fact)
        return dict(found)

    def eager_entries(self, function: ast.AST) -> list[Entered]:
        """Its eager calls. A function that nothing calls is run too, which is no call."""
        entries = self.entries.get(function, ())
        return [entry for entry in entries if not entry.context.traced and entry.site != entry.function.site]

    @cached_property
    def returning(self) -> dict[SourceSite, list[Site]]:
        """The functions that return the pending tensor of a site."""
        found: dict[SourceSite, list[Site]] = defaultdict(list)
        for entry in chain.from_iterable(self.entries.values()):
            for source_site in _source_sites(entry.result):
                found[source_site].append(entry.function.site)
        return dict(found)

    @cached_property
    def receiving(self) -> dict[SourceSite, list[tuple[Site, str]]]:
        """The functions that are given the pending tensor of a site, each with its parameter."""
        found: dict[SourceSite, list[tuple[Site, str]]] = defaultdict(list)
        for entry in chain.from_iterable(self.entries.values()):
            for name, value in entry.parameters.items():
                is_one = isinstance(definite(value), Tensor | NoneDimValue)
                for source_site in _source_sites(value) if is_one else ():
                    found[source_site].append((entry.function.site, name))
        return dict(found)

    @cached_property
    def taken_as_tensors(self) -> set[Site]:
        """The expressions whose use was seen while tracing, with a tensor for every traced caller."""
        kinds = Tensor | NoneDimValue | Shape | StaticOrDynamicShape
        taken: set[Site] = set()
        on_host: set[Site] = set()
        for fact in (fact for fact in self._recorded if fact.context.traced):
            for value, site in fact.operands:
                if site:
                    is_tensor = any(isinstance(definite(leaf), kinds) for leaf in leaves(value))
                    is_rewritten = bool(self.check_results.get(fact.site))
                    (taken if is_tensor or is_rewritten else on_host).add(site)
        return taken - on_host


def _sets_dtypes(call: Call) -> bool:
    if call.callee == "dataset.padded_batch":
        return call.arguments.get(2, "padding_values") is not None
    return call.callee == "dataset.concatenate" or call.method in _MIXING_DATASETS


def _source_sites(value: Value) -> set[SourceSite]:
    found: set[SourceSite] = set()

    def note(leaf: Value) -> Value:
        if pending := pending_of(leaf):
            add_ungrouped(found, pending.source_sites)
        return leaf

    map_leaves(value, note)
    return found
