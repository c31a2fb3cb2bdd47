"""The state of one unit of analysis: a root module and all that it reaches."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tf_graphlint.analysis.core.recording import Recording, Thrift
from tf_graphlint.analysis.facts import Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import MUTED, Context
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Class, Function, Instance, Module, Namespace, Scope, Wrapper
from tf_graphlint.analysis.values.pending import SourceSite, add_ungrouped
from tf_graphlint.analysis.values.pending_uses import Uses
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.analysis.values.queries import map_leaves, pending_of
from tf_graphlint.project import Project

# In statements run. Past a budget, calls are no longer followed and loops run once.
ROOT_BUDGET = 6_000
UNIT_BUDGET = 60_000
DEEPEST_CALL = 100
SPENT = "the budget of statements is spent"


class Memoised(NamedTuple):
    result: Value
    recording: Recording
    platform: Platform
    is_certain: bool
    """Whether it ran on a path through its trace that Python cannot skip."""


class Running(NamedTuple):
    function: Function
    parameters: dict[str, Value]
    started: int
    steps: int
    """How many statements the unit had run by then."""


@dataclass(slots=True, eq=False)
class Unit:
    project: Project
    root: str
    platform: Platform
    watched: str | None = None
    """The identity of the file whose statements are recorded with the values of their names."""
    thrift: Thrift | None = None

    facts: list[Fact] = field(default_factory=list)
    facts_noted: int = 0
    """How many of them `contracts` has looked through."""
    truncated: dict[Site, str] = field(default_factory=dict)
    """The calls whose uses of their arguments were not seen, for want of a budget."""
    cut_short: dict[Site, str] = field(default_factory=dict)
    """Where a budget kept traced code from being checked."""
    escaped: set[SourceSite] = field(default_factory=set)
    """The sites whose pending tensors went where their uses are not seen."""
    uses: Uses = field(init=False)
    """Once the unit has run."""
    files_read: set[str] = field(default_factory=set)
    overruled: set[str] = field(default_factory=set)
    """The keys of the assumptions that a call in this unit overrules."""

    modules: dict[str, Module] = field(default_factory=dict)
    functions: dict[ast.AST, Function] = field(default_factory=dict)
    classes: dict[ast.AST, Class] = field(default_factory=dict)
    instances: dict[Class, list[Instance]] = field(default_factory=dict)
    wrappers: list[tuple[Wrapper, Context]] = field(default_factory=list)
    """With `functions` and `classes`: what the root module defines, of which some will become roots."""
    entered: set[ast.AST] = field(default_factory=set)
    eager_writes: dict[tuple[Namespace, str], tuple[Site, int]] = field(default_factory=dict)
    """Where and when eager code last gave another Python value to a name that had one."""
    last_baking_call: int = 0
    """When eager code last ran a graph that has Python state baked in."""
    keras_calls: list[tuple[Instance, Arguments]] = field(default_factory=list)
    """The layers applied to Keras tensors since the last functional model was made."""
    keras_compiled: list[Callable[[], None]] = field(default_factory=list)
    """For each `compile`: runs its losses and metrics, if no `fit` has done so."""
    keras_runs_eagerly: bool = False
    keras_traces: bool = False
    """Whether any model is compiled, run by Keras or saved."""

    memo: dict[Hashable, Memoised] = field(default_factory=dict)
    recording: Recording = field(default_factory=Recording)
    """That of the innermost call."""
    stack: list[Running] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    """Those of the calls on the stack."""
    differentiating: set[Site] = field(default_factory=set)
    """The uses of `tf.custom_gradient` whose gradient function is running."""
    steps: int = 0
    has_static_or_dynamic_shape: bool = False
    foreign_steps: int = 0
    constructing: Instance | None = None
    """The instance whose constructor, put off until now, is running."""
    allowance: int = 0
    """How many statements of other files it runs before it becomes choosy. See `reach`."""
    limit: int = ROOT_BUDGET
    loads: list[tuple[int, int]] = field(default_factory=list)
    """When each run of a module's statements, or of a layer's `build`, began and ended."""
    branch_start: int = 0
    """When the innermost branch or loop that may not run began. Older objects only gain possibilities."""
    python_branch_start: int = 0
    """Likewise, counting only the branches that Python may skip on a later call."""
    oldest_changed: int = 1 << 60
    """The birth of the oldest container changed by the current call, which then cannot be memoised."""
    root_start: int = 0

    def predates(self, created_at: int, moment: int) -> bool:
        """Modules are loaded on first use, but what they make has existed since the program began."""
        if created_at < moment:
            return True
        for start, end in reversed(self.loads):
            if end < created_at:
                break
            if moment <= start <= created_at:
                return True
        return False

    @property
    def exhausted(self) -> bool:
        return self.steps > self.limit

    def note_cut(self, site: Site, context: Context, text: str) -> None:
        if MUTED not in context.caught:
            self.cut_short.setdefault(site, text)

    def lose_track(self, value: Value) -> None:
        def note(leaf: Value) -> Value:
            if pending := pending_of(leaf):
                add_ungrouped(self.escaped, pending.source_sites)
            return leaf

        map_leaves(value, note)

    def switch(self, **changes: Any) -> None:
        self.platform = replace(self.platform, **changes)
