"""Forming groups: once a host value becomes a tensor, all that consumes it has to be fixed with it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call, Condition, Draw, Fact, Iteration, MissingMember
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.pending_uses import producers
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.findings import Fix, Note
from tf_graphlint.fixes.api import (
    REWRITERS,
    FixSite,
    FloatGuess,
    NoFix,
    SiteFix,
    combined,
    in_callback,
    unfaulted,
)
from tf_graphlint.fixes.consumers import dispatch, shared_casts
from tf_graphlint.fixes.consumers.loop_limits import leaves_a_loop
from tf_graphlint.fixes.fact_index import FactIndex, is_returned
from tf_graphlint.fixes.keras3 import translate
from tf_graphlint.fixes.keras3.unfinished_models import UnfinishedModels
from tf_graphlint.fixes.py_function import BridgePlanner
from tf_graphlint.fixes.py_function.shape_needs import needs_rank
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.refusals import Refusals
from tf_graphlint.fixes.rewriters import load_rewriters
from tf_graphlint.fixes.rewriters.shapes import flattening, other_sizes
from tf_graphlint.fixes.safety import callees
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.safety.rating import rate
from tf_graphlint.fixes.scopes.surroundings import call_of_callee
from tf_graphlint.fixes.tables import loaders
from tf_graphlint.fixes.tables.slow_helpers import is_slow
from tf_graphlint.fixes.text.render import Unrenderable, edits_for


@dataclass(frozen=True, slots=True)
class PlannedFix:
    fix: Fix
    sites: frozenset[Site]
    """All the places whose results the fix turns into tensors."""
    names: frozenset[str]
    """The names by which another file could reach the changed code or its results."""


class Planner:
    def __init__(self, unit: Unit, check_results: list[CheckResult]) -> None:
        load_rewriters()
        self._unit = unit
        self._fact_index = FactIndex(unit, check_results)
        self._facts, self._check_results = self._fact_index.facts, self._fact_index.check_results
        self._bridge_planner = BridgePlanner(self._fact_index)
        self._plans: dict[Site, PlannedFix | None] = {}
        self._refusals = Refusals()
        self._unfinished_models = UnfinishedModels(check_results, self._plan_alone)

    def plan_for(self, check_result: CheckResult) -> PlannedFix | None:
        plan = self._plan_alone(check_result)
        with self._refusals.of([check_result.fact.site]):
            if plan:
                self._unfinished_models.check(check_result)
            return plan
        return None

    def _plan_alone(self, check_result: CheckResult) -> PlannedFix | None:
        site = check_result.fact.site
        if not check_result.rule.default or isinstance(check_result.fact, MissingMember):
            return self._for_advice(check_result)
        if site not in self._plans:
            group = self._fact_index.group_of(site)
            self._plans |= dict.fromkeys(group)
            with self._refusals.of(group):
                self._plans |= dict.fromkeys(group, self._plan(group))
        return self._plans.get(site)

    def why_no_fix(self, check_result: CheckResult) -> Note:
        """For a result to which `plan_for` gave None."""
        return self._refusals.reason_for(check_result)

    def _for_advice(self, check_result: CheckResult) -> PlannedFix | None:
        """No host value becomes a tensor, so no other site has to change with it."""
        fix_site = FixSite([check_result.fact], lambda place: self._facts[place])
        site_fix = self._refusals.first_fix(REWRITERS[check_result.rule.name], fix_site)
        with self._refusals.of([fix_site.site]):
            return self._native([fix_site.site], {fix_site.site: site_fix}) if site_fix else None
        return None

    def _plan(self, group: list[Site]) -> PlannedFix | None:
        if any(fact.context.graph_mode for site in group for fact in self._facts[site]):
            raise NoFix("in graph mode, the code may want an op or else the value from a session")
        callees.check(result.fact for site in group for result in self._check_results[site])
        site_fixes = {site: translate.fitted(self._site_fix(site), self._facts[site]) for site in group}
        for use in filter(is_returned, self._unit.log.uses.of(group)):
            site_fixes[use.site] = combined(site_fixes.get(use.site, SiteFix()), dispatch.adapt(use))
        if any(translate.is_for_any_backend(fact) for site in group for fact in self._facts[site]):
            return self._native(group, site_fixes)
        try:
            native = self._native(group, site_fixes)
        except NoFix:
            # A bridge gives eager callers what they got before.
            if bridged := self._bridged(site_fixes):
                return bridged
            raise
        if native:
            return self._quickest(native, site_fixes)
        # Where a bridge stays anyway, it may as well read the image exactly.
        inexact = dict.fromkeys(site for site in site_fixes if loaders.is_approximate(self._facts[site]))
        return (self._bridged(site_fixes | inexact) if inexact else None) or self._bridged(site_fixes)

    def _quickest(self, native: PlannedFix, site_fixes: dict[Site, SiteFix | None]) -> PlannedFix:
        """A bridge takes the place of ops that are slower or less exact, if it is as safe.

        Whoever takes unsafe fixes gets an image loader as ops, which is what they would write.
        """
        slow = dict.fromkeys(site for site in site_fixes if is_slow(self._facts[site]))
        is_loader = any(loaders.reads_file(self._facts[site]) for site in site_fixes)
        if not (is_loader and self._unit.project.takes_unsafe_fixes()):
            slow |= dict.fromkeys(site for site in site_fixes if loaders.is_approximate(self._facts[site]))
        try:
            bridged = self._bridged(site_fixes | slow) if slow else None
        except NoFix:
            return native
        return bridged if bridged and set(bridged.fix.caveats) <= set(native.fix.caveats) else native

    def _bridged(self, site_fixes: dict[Site, SiteFix | None]) -> PlannedFix | None:
        site_fix = self._bridge_planner.fix(site_fixes)
        if site_fix is None or any(leaves_a_loop(rewrite.site) for rewrite in site_fix.rewrites):
            return None
        return self._rated(site_fix, [site for site in site_fixes if site not in site_fix.covers])

    def _native(self, group: list[Site], site_fixes: dict[Site, SiteFix | None]) -> PlannedFix | None:
        covered = {site for site_fix in site_fixes.values() if site_fix for site in site_fix.covers}
        if unfixed := [site for site, site_fix in site_fixes.items() if not (site_fix or site in covered)]:
            self._refusals.lack_rewrites(group, unfixed)
            return None
        if user := self._user_of_rank(group):
            raise NoFix(f"the shape of an array from a file is not known, and {user.quoted} needs it", user)
        chosen = [site_fix for site, site_fix in site_fixes.items() if site_fix and site not in covered]
        whole = SiteFix(
            tuple(rewrite for site_fix in chosen for rewrite in site_fix.rewrites),
            _message(site_fix.message for site_fix in chosen),
            tuple(caveat for site_fix in chosen for caveat in site_fix.caveats),
        )
        return self._rated(whole, group) if whole.rewrites else None

    def _user_of_rank(self, group: list[Site]) -> Site | None:
        """An array that ops read from a file has no static shape."""
        if not any(loaders.reads_array(self._facts[site]) for site in group):
            return None
        users = Change(self._fact_index, group, ()).later(needs_rank)
        return next((site for site in users if site not in group), None) or self._later_need(group)

    def _later_need(self, group: list[Site]) -> Site | None:
        return self._bridge_planner.needs.after(
            [fact for site in group for fact in self._facts[site]], "rank"
        )

    def _rated(self, whole: SiteFix, changed: list[Site]) -> PlannedFix | None:
        """Adds what the code around the changed sites needs, and the questions that it leaves open."""
        if any(isinstance(each, FloatGuess) for each in whole.caveats):
            self._check_floats()
        change = Change(self._fact_index, changed, whole.rewrites, whole.covers)
        rating = rate(change)
        whole = combined(whole, *other_sizes.taken_along(change), *flattening.kept_static(change)) or whole
        rewrites = shared_casts.merged([*whole.rewrites, *rating.rewrites])
        try:
            edits = edits_for(rewrites, self._fact_index.library_named)
        except Unrenderable:
            return None
        fix = Fix(whole.message, edits).with_caveats(*map(str, whole.caveats), *rating.caveats)
        # The last one first, so that a long chain of them does not recurse.
        for site in reversed(rating.companions):
            companion = next(map(self.plan_for, self._check_results[site]), None)
            if companion is None:
                raise NoFix(f"an eager caller's array would reach {site.quoted} as a tensor", site)
            fix = fix.with_caveats(*companion.fix.caveats)
        return PlannedFix(fix, frozenset(changed), rating.names) if edits else None

    def _check_floats(self) -> None:
        """float32 is a fair guess only where nothing has chosen other floats."""
        if self._unit.platform.sets_floats:
            raise NoFix(
                "the program changes the floats that Keras computes in, and a dtype here is not known"
            )
        if loaded := self._fact_index.loaded_model:
            raise NoFix("a model from a file computes in any floats, and a dtype here is not known", loaded)

    def _site_fix(self, site: Site) -> SiteFix | None:
        """One fix that is right for every context, or None."""
        if call_of_callee(site) and isinstance(site.node, ast.Attribute) and self._check_results[site]:
            return None  # PyTorch's `x.size(1)` is not the property of an array.
        try:
            loaders.check_formats(self._facts[site], self._fact_index.sources)
        except NoFix as refusal:
            self._refusals.decline(site, refusal)
            return None
        # What computes an expression, and the `if` or `for` that takes it, are recorded at the same site.
        layers = [self._fixes_of_layer(site, is_use) for is_use in (False, True)]
        return combined(*(_agreed(layer) for layer in layers if layer))

    def _fixes_of_layer(self, site: Site, is_use: bool) -> set[SiteFix | None]:
        facts = [fact for fact in self._facts[site] if isinstance(fact, Condition | Iteration) == is_use]
        if by_kind := {
            (result.rule.name, type(result.fact))
            for result in self._check_results[site]
            if result.fact in facts
        }:
            return {self._rewritten(site, rule, kind) for rule, kind in by_kind}
        for fact in facts:
            name = fact.callee if isinstance(fact, Call | Draw) else type(fact).__name__
            if rewriters := REWRITERS[unfaulted(name)]:
                alike = [other for other in facts if type(other) is type(fact)]
                fix_site = FixSite(alike, lambda place: self._facts[place])
                if site_fix := self._refusals.first_fix(rewriters, fix_site):
                    return {site_fix}
        adapted = dispatch.adapt_all([fact for fact in facts if producers(fact) and not is_returned(fact)])
        is_unfixed_source = self._unit.log.uses.exist(site) and not (
            is_use or adapted or self._check_results[site]
        )
        return {None} if is_unfixed_source else adapted

    def _rewritten(self, site: Site, rule: str, kind: type[Fact]) -> SiteFix | None:
        faulty = [
            result.fact
            for result in self._check_results[site]
            if (result.rule.name, type(result.fact)) == (rule, kind)
        ]
        clean = [fact for fact in self._facts[site] if type(fact) is kind and fact not in faulty]
        # What a library goes on to call from a clean call is recorded at that call's site too.
        clean = [fact for fact in clean if not isinstance(fact, Call) or fact.direct]
        # A method is the same one whether a caller passes a tensor or an array.
        names = {re.sub(r"^array\.", "tensor.", callee_of(fact)) for fact in (*faulty, *clean)}
        if len(names) > 1:
            self._refusals.decline(site, NoFix(f"{site.quoted} does different things for different callers"))
            return None
        fix_site = FixSite([*faulty, *clean], lambda place: self._facts[place])
        candidates = (*REWRITERS[names.pop()], *REWRITERS[rule])
        if rule == "leaked-tensor":
            # No op can use such a tensor either, so rewriting the call that reads it fixes nothing.
            return None
        if fix_site.fact.context.bridge and not fix_site.fact.context.traced:
            candidates = tuple(REWRITERS[in_callback(rule)])
        return self._refusals.first_fix(candidates, fix_site)


def _agreed(site_fixes: set[SiteFix | None]) -> SiteFix | None:
    found = [site_fix for site_fix in site_fixes if site_fix]
    if not found or len(found) < len(site_fixes) or len({site_fix.rewrites for site_fix in found}) > 1:
        return None
    caveats = tuple(sorted({caveat for site_fix in found for caveat in site_fix.caveats}))
    return SiteFix(found[0].rewrites, found[0].message, caveats, found[0].covers)


def _message(messages: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, messages)))
    return (
        distinct[0]
        if len(distinct) == 1
        else "rewrite this, and the code that shares its values, with TensorFlow ops"
    )
