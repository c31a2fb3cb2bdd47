"""Pick the statements of a module that a name depends on, so that the rest of a script never runs."""

from __future__ import annotations

import ast
import copy
import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from .names import FUNCTIONS, Names, names_in, root_name

# Methods that finish setting an object up. Calls such as `fit` need the closer look of `set_up.py`.
SETS_UP = re.compile(
    r"append|extend|insert|update|setdefault|sort|reverse|fill|assign|build|adapt|compile|load_weights"
    r"|fit_on_texts|(add|set|register)(_\w+)?"
)
_MAY_CHANGE = re.compile(r"(partial_)?fit|train|load|restore|init|configure|prepare")
# Calls that change what later code computes, though nothing reads their result.
_SWITCH = re.compile(
    r"(.+\.)?(experimental_enable_numpy_behavior|enable_numpy_behavior|set_global_policy|set_dtype_policy"
    r"|set_floatx|set_epsilon|set_image_data_format|set_logical_device_configuration|DEFINE_\w+)"
    r"|sys\.path\.(insert|append|extend)"
)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_LOOPS = (ast.For, ast.While)
_BLOCKS = ("body", "handlers", "orelse", "finalbody")


@dataclass(eq=False)
class Step:
    """A simple statement, a definition, or the header of a compound statement."""

    node: ast.AST
    position: int
    parents: list[Step]
    own_nodes: list[ast.AST]
    """The statement, or just the parts of its header."""
    names: Names
    last: int = 0
    """The position of the last step inside it."""

    @property
    def loop(self) -> Step | None:
        return next((step for step in [*self.parents, self] if isinstance(step.node, _LOOPS)), None)

    @property
    def only_as_script(self) -> bool:
        return any(_is_main_guard(parent.node) for parent in self.parents)


class Slicer:
    def __init__(self, body: list[ast.stmt]) -> None:
        self._body = body
        self.steps: list[Step] = []
        self._add(body, [])
        self._binders: dict[str, list[Step]] = {}
        for step in self.steps:
            for name in step.names.binds:
                self._binders.setdefault(name, []).append(step)
        self._changers: dict[str, list[Step]] = {}
        for step in self.steps:
            for name in self._changed_by(step.node):
                self._changers.setdefault(name, []).append(step)

    def binds(self, name: str) -> bool:
        return name in self._binders

    def binders(self, name: str) -> list[Step]:
        return self._binders.get(name, [])

    def select(self, wanted: Iterable[str], set_up: Container[int] = ()) -> tuple[set[Step], set[str]]:
        """The steps that give the names their values, and the names they read that no step binds.

        The steps at the positions in `set_up` are kept too, with all that they need.
        """
        wanted = set(wanted)
        kept: set[Step] = set()
        seen: set[tuple[str, float]] = set()
        needs = [(name, math.inf) for name in wanted]

        def keep(step: Step) -> None:
            if step in kept:
                return
            kept.add(step)
            before = step.loop.last + 1 if step.loop else step.position
            needs.extend((name, before) for name in step.names.reads)
            needs.extend((name, math.inf) for name in step.names.reads_later)
            for other in [*step.parents, *self._companions(step)]:
                keep(other)

        for step in self.steps:
            if _is_switch(step.node) or step.position in set_up:
                keep(step)
        while needs:
            need = needs.pop()
            if need not in seen:
                seen.add(need)
                for step in self._providers(*need, wanted):
                    keep(step)
        unbound = {name for name, _ in seen if not self.binds(name)}
        if unbound:
            kept.update(s for star in self._binders.get("*", []) for s in [*star.parents, star])
        return kept, unbound

    def statements(self, steps: set[Step], done: set[Step]) -> Iterator[ast.stmt]:
        """Each top-level statement, cut down to those of the steps not yet done. Adds them to `done`."""
        for statement in self._body:
            due = {s for s in steps - done if (s.parents[0] if s.parents else s).node is statement}
            if due:
                done |= due
                nodes = {s.node for step in due for s in [*step.parents, step]}
                yield from _prune([statement], nodes)

    def calls_left_out(self, done: set[Step]) -> Iterator[ast.Call]:
        """Method calls that were not run, though they may have changed an object that was made."""
        made = {
            name for s in done if not isinstance(s.node, (*_IMPORTS, *_DEFINITIONS)) for name in s.names.binds
        }
        for step in self.steps:
            call = isinstance(step.node, (ast.Expr, ast.Assign)) and step not in done and step.node.value
            if (
                isinstance(call, ast.Call)
                and isinstance(call.func, ast.Attribute)
                and root_name(call) in made
                and _MAY_CHANGE.match(call.func.attr)
            ):
                yield call

    def _add(self, body: list[ast.stmt], parents: list[Step]) -> None:
        for node in body:
            blocks = _blocks(node)
            inside = {child for block in blocks.values() for child in block}
            header = [child for child in ast.iter_child_nodes(node) if child not in inside]
            own: list[ast.AST] = header if blocks else [node]
            step = Step(node, len(self.steps), parents, own, names_in(own))
            self.steps.append(step)
            for block in blocks.values():
                self._add(block, [*parents, step])
            step.last = len(self.steps) - 1

    def _companions(self, step: Step) -> list[Step]:
        """What a loop needs to end as it did, and a `try` to fail and recover as it did."""
        inside = self.steps[step.position + 1 : step.last + 1]
        if isinstance(step.node, _LOOPS):
            return [s for s in inside if isinstance(s.node, (ast.Break, ast.Continue))]
        if isinstance(step.node, ast.Try):
            return [s for s in inside if isinstance(s.node, (*_IMPORTS, ast.ExceptHandler))]
        return []

    def _providers(self, name: str, before: float, wanted: set[str]) -> list[Step]:
        binders = [step for step in self._binders.get(name, []) if step.position < before]
        steps = binders + [step for step in self._changers.get(name, []) if step.position < before]
        if before == math.inf and any(not step.loop for step in binders):
            # A function needs a global as it was set up, and not as the training loop leaves it.
            defined = min((s.position for w in wanted for s in self._binders.get(w, [])), default=math.inf)
            steps = [step for step in steps if not (step.position > defined and _drives(step, name, wanted))]
        if any(not step.only_as_script for step in binders):
            return [step for step in steps if not step.only_as_script]
        return steps

    def _changed_by(self, node: ast.AST) -> set[str]:
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            return {root for t in targets if not isinstance(t, ast.Name) and (root := root_name(t))}
        changed: set[str | None] = set()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            callee = node.value.func
            if isinstance(callee, ast.Attribute) and SETS_UP.fullmatch(callee.attr):
                changed.add(root_name(callee))
        elif isinstance(node, _DEFINITIONS):
            # A decorator of this module may enter the definition in a registry.
            for decorator in map(root_name, node.decorator_list):
                changed.add(decorator)
                for binder in self._binders.get(decorator or "", []):
                    changed |= binder.names.reads_later
        return {name for name in changed if name and not self._is_imported(name)}

    def _is_imported(self, name: str) -> bool:
        return any(isinstance(step.node, _IMPORTS) for step in self._binders.get(name, []))


def _drives(step: Step, name: str, wanted: set[str]) -> bool:
    return step.loop is not None and (name in step.names.binds or bool(wanted & step.names.reads))


def _blocks(node: ast.AST) -> dict[str, list[ast.stmt]]:
    if not isinstance(node, (ast.If, ast.With, ast.Try, ast.ExceptHandler, *_LOOPS)):
        return {}
    return {name: getattr(node, name) for name in _BLOCKS if getattr(node, name, None)}


def _prune(body: list[ast.stmt], kept: set[ast.AST]) -> list[ast.stmt]:
    pruned = []
    for node in body:
        if node not in kept:
            continue
        clone = copy.copy(node)
        for name, block in _blocks(node).items():
            setattr(clone, name, _prune(block, kept) or [ast.copy_location(ast.Pass(), node)])
        if isinstance(clone, ast.If) and _is_main_guard(node):
            clone.test = ast.copy_location(ast.Constant(True), node)
        pruned.append(clone)
    return pruned


def _is_main_guard(node: ast.AST) -> bool:
    spellings = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in spellings


def _is_switch(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        return False
    return _SWITCH.fullmatch(ast.unparse(node.value.func)) is not None
