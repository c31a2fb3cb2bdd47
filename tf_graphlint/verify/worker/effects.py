"""What running a statement may change among a project's globals, and what else it may do."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Union

from .branches import callee_name
from .names import FUNCTIONS, names_in, parameters
from .slicing import SETS_UP
from .symbols import ENVIRONMENT, TENSORFLOW, ParsedModule, Symbol, Symbols, dotted_name

_Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
_CHANGES_CONTAINER = re.compile(
    r"append|extend|insert|update|setdefault|pop\w*|remove|discard|clear|sort|reverse"
)
_CHANGES_OBJECT = re.compile(
    r"(partial_fit|fit|load|restore|init|initiali[sz]e|configure|prepare|enable|disable|read|merge|put)(_\w+)?"
)
_CHANGES_ARGUMENT = ("setattr", "delattr", "shuffle", "copyto", "fill_diagonal", "putmask", "heappush")
_TRAINS = re.compile(r"fit|fit_generator|train_on_batch|evaluate|apply_gradients|minimize|GradientTape")
_REACHES_OUT = re.compile(
    r"(subprocess|shutil|requests|urllib|socket|smtplib|httpx|boto3|wandb|mlflow|multiprocessing|threading)\..*"
    r"|os\.(system|popen|remove|rename|replace|rmdir|kill|exec\w+)|input"
    r"|(.*\.)?(sleep|urlopen|urlretrieve|get_file|download\w*|upload\w*|unlink|rmtree|connect|save\w*|dump"
    r"|write(_\w+)?|to_csv|tofile|show)"
)


class Write(NamedTuple):
    owner: Symbol | str
    """A global, or a parameter of the function that is being read."""
    part: str | None = None
    """The attribute, or the environment variable, where only one is set."""
    weights: bool = False
    """Whether it only prepares a model or sets a variable. Any values serve for those."""
    by: ast.AST | None = None


@dataclass
class Effect:
    writes: set[Write] = field(default_factory=set)
    runs: set[ast.AST] = field(default_factory=set)
    """The project's functions that it calls."""
    drives: bool = False
    """Whether it trains, or uses the function under test."""
    reaches_out: bool = False
    """Whether it acts outside the process, or waits."""

    @property
    def harmless(self) -> bool:
        return not (self.drives or self.reaches_out)

    def add(self, other: Effect, writes: Iterable[Write]) -> None:
        self.writes.update(writes)
        self.runs |= other.runs
        self.drives |= other.drives
        self.reaches_out |= other.reaches_out


@dataclass(frozen=True)
class _Scope:
    module: ParsedModule
    function: _Definition | None = None
    local: frozenset[str] = frozenset()
    declared_global: frozenset[str] = frozenset()


class Effects:
    """`tested` holds the names by which code calls the function under test."""

    def __init__(self, symbols: Symbols, tested: set[str]) -> None:
        self._symbols = symbols
        self._tested = tested
        self._known: dict[ast.AST, Effect] = {}
        self._methods: dict[str, list[tuple[ParsedModule, ast.ClassDef, _Definition]]] = {}
        for module in symbols.modules.values():
            for kind in (node for node in ast.walk(module.tree) if isinstance(node, ast.ClassDef)):
                for method in (node for node in kind.body if isinstance(node, FUNCTIONS)):
                    self._methods.setdefault(method.name, []).append((module, kind, method))

    def of_statement(self, module: ParsedModule, nodes: Sequence[ast.AST]) -> Effect:
        return self._of(nodes, _Scope(module))

    def of_function(self, module: ParsedModule, function: _Definition) -> Effect:
        if function not in self._known:
            self._known[function] = Effect()  # Recursion adds nothing new.
            names = names_in(function.body)
            local = {*names.binds, *(parameter.arg for parameter in parameters(function.args))} - names.outer
            scope = _Scope(module, function, frozenset(local - set(module.imports)), frozenset(names.outer))
            effect = self._of(function.body, scope)
            effect.runs.add(function)
            self._known[function] = effect
        return self._known[function]

    def _of(self, nodes: Iterable[ast.AST], scope: _Scope) -> Effect:
        effect = Effect()
        for node in nodes:
            inner = self._of(_executed_parts(node, scope.function is not None), scope)
            # What a training loop changes is its progress, and no set-up.
            effect.add(inner, () if isinstance(node, (ast.For, ast.While)) and inner.drives else inner.writes)
            effect.writes.update(self._stores(node, scope))
            if isinstance(node, ast.Call):
                self._call(node, scope, effect)
            elif isinstance(node, ast.ClassDef):
                for base in [*node.bases, *(keyword.value for keyword in node.keywords)]:
                    hooks = ("__init_subclass__",) if base in node.bases else ("__new__", "__init__")
                    for module, hook in self._methods_of(base, hooks, scope):
                        self._apply(module, hook, [base], [], scope, effect)
        return effect

    def _stores(self, node: ast.AST, scope: _Scope) -> Iterator[Write]:
        if not isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) or isinstance(node.ctx, ast.Load):
            return
        if isinstance(node, ast.Name) and node.id in scope.declared_global:
            yield from self._writes_to(node, scope, follow=False)
        elif isinstance(node, ast.Attribute):
            yield from self._writes_to(node, scope)
        elif isinstance(node, ast.Subscript):
            key = node.slice.value if isinstance(node.slice, ast.Constant) else None
            for write in self._writes_to(node.value, scope):
                yield write._replace(part=str(key)) if write.owner == ENVIRONMENT and key else write

    def _writes_to(self, node: ast.AST, scope: _Scope, follow: bool = True) -> list[Write]:
        owners = self._owners(node, scope, 4 if follow else 0)
        part = node.attr if isinstance(node, ast.Attribute) and ENVIRONMENT not in owners else None
        return [Write(owner, part, by=scope.function) for owner in owners if owner != TENSORFLOW]

    def _owners(self, node: ast.AST, scope: _Scope, depth: int = 4) -> set[Symbol | str]:
        """The globals and parameters that an expression may be, or be a part of."""
        if isinstance(node, ast.Call) and callee_name(node) in ("globals", "vars"):
            return self._owners(node.args[0], scope, depth) if node.args else {Symbol(scope.module.path, "*")}
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            # An accessor such as `get_settings()`.
            returned = [(m, f, n) for m, f in self._functions(node.func, scope) for n in ast.walk(f)]
            return {
                owner
                for module, function, n in (returned if depth else ())
                if isinstance(n, ast.Return) and n.value
                for owner in self._owners(n.value, _Scope(module), depth - 1)
                if isinstance(owner, Symbol) and owner.name in names_in([function]).reads_later
            }
        if not (parts := dotted_name(node)):
            inner = node.func if isinstance(node, ast.Call) else _value_of(node)
            return self._owners(inner, scope, depth) if inner else set()
        found: set[Symbol | str] = set()
        sources: list[tuple[ast.AST, _Scope]] = []
        if scope.function and parts[0] in scope.local:
            found.add(parts[0])
            sources = [
                (statement, scope) for statement in ast.walk(scope.function) if _binds(statement, parts[0])
            ]
        else:
            for symbol, _ in self._symbols.resolve(scope.module, parts):
                found.add(symbol)
                sources += [(step.node, _Scope(module)) for module, step in self._symbols.binders(symbol)]
        for statement, home in sources if depth else ():
            value = statement.iter if isinstance(statement, ast.For) else _value_of(statement)
            makes_new = isinstance(value, ast.Call) and not isinstance(value.func, ast.Name)
            if value and (
                not makes_new or callee_name(value).startswith(("get", "values", "items", "setdefault"))
            ):
                found |= self._owners(value, home, depth - 1)
        return found

    def _call(self, call: ast.Call, scope: _Scope, effect: Effect) -> None:
        name = callee_name(call)
        handed_over = {parts[-1] for parts in map(dotted_name, call.args) if parts}
        if name in self._tested or (name in ("map", "function", "run") and handed_over & self._tested):
            effect.drives = True
            return
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        callees: list[tuple[ParsedModule, _Definition, list[ast.expr]]]
        callees = [(module, function, []) for module, function in self._functions(call.func, scope)]
        made = self._methods_of(call.func, ("__init__", "__call__"), scope)
        callees += [(m, f, [call.func if f.name == "__call__" else ast.Constant(None)]) for m, f in made]
        if receiver and not callees:
            callees = [(m, f, [receiver]) for m, f in self._methods_of(receiver, (name,), scope, or_any=True)]
        for module, function, first in callees:
            static = any(ast.unparse(decorator) == "staticmethod" for decorator in function.decorator_list)
            self._apply(
                module, function, [*([] if static else first), *call.args], call.keywords, scope, effect
            )
        if not callees or (receiver and _CHANGES_CONTAINER.fullmatch(name)):
            self._library_call(call, receiver, scope, effect)

    def _apply(
        self,
        module: ParsedModule,
        function: _Definition,
        args: Sequence[ast.expr],
        keywords: Sequence[ast.keyword],
        scope: _Scope,
        effect: Effect,
    ) -> None:
        inner = self.of_function(module, function)
        given = dict(zip((parameter.arg for parameter in parameters(function.args)), args))
        given.update({keyword.arg: keyword.value for keyword in keywords if keyword.arg})
        writes = [write for write in inner.writes if isinstance(write.owner, Symbol)]
        for write in inner.writes:
            if isinstance(write.owner, str) and write.owner in given:
                writes += [write._replace(owner=w.owner) for w in self._writes_to(given[write.owner], scope)]
        effect.add(inner, writes)

    def _library_call(self, call: ast.Call, receiver: ast.expr | None, scope: _Scope, effect: Effect) -> None:
        name = callee_name(call)
        first, *rest = dotted_name(call.func) or ["", name]
        spellings = [".".join([source, *rest]) for source in scope.module.imports.get(first, [first])]
        effect.reaches_out |= any(map(_REACHES_OUT.fullmatch, spellings))
        changed = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
        for node in changed + (call.args[:1] if name in _CHANGES_ARGUMENT else []):
            effect.writes.update(self._writes_to(node, scope))
        if receiver is None:
            return
        writes = self._writes_to(receiver, scope)
        is_model = self._made_by_tensorflow(receiver, scope)
        if name == "fit":
            is_model |= any(keyword.arg in ("epochs", "callbacks", "batch_size") for keyword in call.keywords)
        effect.drives |= bool(_TRAINS.fullmatch(name)) and (is_model or name != "fit")
        if _CHANGES_CONTAINER.fullmatch(name):
            effect.writes.update(writes)
        elif name.endswith("_weights"):
            return  # Any weights serve, and the file may be missing.
        elif SETS_UP.fullmatch(name) or (_CHANGES_OBJECT.fullmatch(name) and not is_model):
            effect.writes.update(w._replace(weights=name in ("assign", "build", "compile")) for w in writes)

    def _made_by_tensorflow(self, node: ast.expr, scope: _Scope) -> bool:
        """Whether the callee that made an object is TensorFlow's, or code of the project that uses it."""
        first = (dotted_name(node) or [""])[0]
        statements: list[tuple[ParsedModule, ast.AST]] = []
        if scope.function and first in scope.local:
            statements = [(scope.module, s) for s in ast.walk(scope.function) if _binds(s, first)]
        for owner in self._owners(node, scope):
            if isinstance(owner, Symbol):
                statements += [(module, step.node) for module, step in self._symbols.binders(owner)]
        makers = [
            (m, s.value) for m, s in statements if isinstance(s, (ast.Assign, ast.AnnAssign)) and s.value
        ]
        read = [self._symbols.read_by(m, [v.func if isinstance(v, ast.Call) else v]) for m, v in makers]
        return TENSORFLOW in self._symbols.reach(set().union(*read))

    def _functions(self, node: ast.expr, scope: _Scope) -> Iterator[tuple[ParsedModule, _Definition]]:
        parts = dotted_name(node)
        if parts and parts[0] not in scope.local:
            for symbol, left_over in self._symbols.resolve(scope.module, parts):
                for module, step in () if left_over else self._symbols.binders(symbol):
                    if isinstance(step.node, FUNCTIONS):
                        yield module, step.node

    def _methods_of(
        self, node: ast.expr, names: Sequence[str], scope: _Scope, or_any: bool = False
    ) -> list[tuple[ParsedModule, _Definition]]:
        """The methods of the classes behind an expression. With `or_any`, a local may be of any class."""
        named = [found for name in names for found in self._methods.get(name, [])]
        owners = self._owners(node, scope) if named else set()
        if or_any and (any(isinstance(owner, str) for owner in owners) or callee_name(node) == "super"):
            return [(module, method) for module, _, method in named]
        classes: set[ast.AST] = set()
        pending = [owner for owner in owners if isinstance(owner, Symbol)]
        for symbol in pending:
            for module, step in self._symbols.binders(symbol):
                classes.add(step.node)
                if isinstance(step.node, ast.ClassDef):
                    sources: list[ast.AST] = [*step.node.bases]
                else:
                    is_factory = isinstance(step.node, FUNCTIONS) and not or_any
                    sources = [] if is_factory else step.own_nodes
                pending += self._symbols.read_by(module, sources) - set(pending)
        return [(module, method) for module, kind, method in named if kind in classes]


def _value_of(node: ast.AST) -> ast.expr | None:
    """The right side of an assignment, or what an attribute, a subscript or a star is applied to."""
    assigns = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr)
    wraps = (ast.Attribute, ast.Subscript, ast.Starred, ast.Await, ast.Expr, ast.DictComp)
    return node.value if isinstance(node, (*assigns, *wraps)) else None


def _binds(statement: ast.AST, name: str) -> bool:
    if isinstance(statement, (ast.For, ast.AnnAssign)):
        return name in names_in([statement.target]).binds
    return isinstance(statement, ast.Assign) and name in names_in(statement.targets).binds


def _executed_parts(node: ast.AST, in_function: bool) -> list[ast.AST]:
    """A definition runs its decorators. Its body counts inside a function, which may hand it out."""
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return [] if isinstance(node, ast.Lambda) else list(ast.iter_child_nodes(node))
    calls = [d if isinstance(d, ast.Call) else ast.Call(d, [], []) for d in node.decorator_list]
    return [*calls, *(node.body if in_function or isinstance(node, ast.ClassDef) else [])]
