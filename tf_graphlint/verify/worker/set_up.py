"""Find the top-level statements that change what a function reads, as a call of `configure()` may."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from .effects import Effect, Effects, Write
from .names import FUNCTIONS, names_in
from .slicing import Step
from .symbols import ParsedModule, Symbol, Symbols, dotted_name


@dataclass(frozen=True)
class Statement:
    path: str
    position: int
    """Among the steps of its module."""
    text: str
    changes: str
    drives: bool = False

    def __str__(self) -> str:
        return f"{self.text} may change `{self.changes}`, which the function reads"


@dataclass
class SetUp:
    harmless: list[Statement] = field(default_factory=list)
    withheld: list[Statement] = field(default_factory=list)
    """They may matter too, but they train or act outside the process."""
    positions: dict[str, set[int]] = field(default_factory=dict)
    """By file, the steps to run: the harmless statements, and the imports that lead to them."""
    names: dict[str, set[str]] = field(default_factory=dict)
    """By file, the names that must get their values in order with those steps."""


def plan_set_up(symbols: Symbols, expression: str) -> SetUp:
    return _Planner(symbols, expression).plan


class _Planner:
    def __init__(self, symbols: Symbols, expression: str) -> None:
        self._symbols = symbols
        tree = ast.parse(expression.strip(), mode="eval").body
        self._tested = set(dotted_name(tree)[-1:])
        if isinstance(tree, ast.Lambda):
            called = (dotted_name(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
            self._tested = {parts[-1] for parts in called if parts}
        self._effects = Effects(symbols, self._tested)
        self._needed = symbols.reach(symbols.read_by(symbols.target, [tree]))
        self._reads = set(self._needed)
        self.plan = SetUp()
        pending = {step: (module, self._effect(module, step)) for module, step in self._top_level()}
        pending = {step: found for step, found in pending.items() if found[1].writes}
        # Set-up may itself read what other set-up changes.
        while due := [s for s, (m, e) in pending.items() if self._relevant(e) and self._is_harmless(m, s, e)]:
            for step in due:
                module, effect = pending.pop(step)
                self._include(module, step, self._relevant(effect))
        for step, (module, effect) in pending.items():
            if writes := [write for write in self._relevant(effect) if self._matters(write)]:
                self.plan.withheld.append(_statement(module, step, writes, effect.drives))
        for symbol in self._reads:
            if symbol.path in self.plan.positions and symbol.path != symbols.target.path:
                self.plan.names.setdefault(symbol.path, set()).add(symbol.name)

    def _top_level(self) -> Iterator[tuple[ParsedModule, Step]]:
        for module in self._symbols.modules.values():
            for step in module.slicer.steps:
                trains = step.loop and self._effects.of_statement(module, [step.loop.node]).drives
                if not trains and (module is self._symbols.target or not step.only_as_script):
                    yield module, step

    def _effect(self, module: ParsedModule, step: Step) -> Effect:
        return self._effects.of_statement(module, step.own_nodes)

    def _relevant(self, effect: Effect) -> list[Write]:
        def is_read(owner: Symbol) -> bool:
            if owner.name == "*":
                return any(symbol.path == owner.path for symbol in self._reads)
            return owner in self._reads or Symbol(owner.path, "*") in self._reads

        return [write for write in effect.writes if isinstance(write.owner, Symbol) and is_read(write.owner)]

    def _is_harmless(self, module: ParsedModule, step: Step, effect: Effect) -> bool:
        """Along with all that it needs and that the function does not."""
        steps = [(module, parent) for parent in step.parents]
        read = self._symbols.read_by(module, [node for s in [*step.parents, step] for node in s.own_nodes])
        for symbol in self._symbols.reach(read) - self._needed:
            steps += self._symbols.binders(symbol)
        return effect.harmless and all(self._effect(*found).harmless for found in steps)

    def _include(self, module: ParsedModule, step: Step, writes: list[Write]) -> None:
        self.plan.harmless.append(_statement(module, step, writes))
        self._reads |= self._symbols.reach(self._symbols.read_by(module, step.own_nodes))
        for owner in (write.owner for write in writes if isinstance(write.owner, Symbol)):
            self.plan.positions.setdefault(owner.path, set())
        link: tuple[ParsedModule, Step] | None = module, step
        while link:
            self.plan.positions.setdefault(link[0].path, set()).add(link[1].position)
            link = self._symbols.imported_at.get(link[0].path)

    def _matters(self, write: Write) -> bool:
        """Not so a cache that the function fills itself, nor an attribute that only training reads."""
        own: set[ast.AST] = set()
        mentioned: set[object] = set()
        for module, step in (found for symbol in self._reads for found in self._symbols.binders(symbol)):
            for node in step.node.body if isinstance(step.node, ast.ClassDef) else step.own_nodes:
                if isinstance(node, FUNCTIONS):
                    effect = self._effects.of_function(module, node)
                    if self._tested & {
                        inner.name for inner in ast.walk(node) if isinstance(inner, FUNCTIONS)
                    }:
                        own |= effect.runs
                    elif effect.drives:
                        continue
                mentioned.update(_mentions(node))
        return not write.weights and write.by not in own and (write.part is None or write.part in mentioned)


def _mentions(node: ast.AST) -> Iterator[object]:
    yield from names_in([node]).reads_later
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Load):
            yield inner.attr
        elif isinstance(inner, ast.Constant):
            yield inner.value


def _statement(module: ParsedModule, step: Step, writes: list[Write], drives: bool = False) -> Statement:
    text = ast.unparse(step.node).partition("\n")[0]
    place = f"{os.path.basename(module.path)}:{vars(step.node)['lineno']}"
    changes = min(write.owner.name for write in writes if isinstance(write.owner, Symbol))
    changes = os.path.basename(module.path) if changes == "*" else changes
    return Statement(module.path, step.position, f"`{text[:60]}` ({place})", changes, drives)
