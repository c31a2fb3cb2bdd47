"""Working out what the expressions of a span give, by following them from what the analysis saw."""

from __future__ import annotations

import ast
import re
from functools import reduce

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.objects import Function
from tf_graphlint.fixes.py_function.classify import Roles, fetched_from
from tf_graphlint.fixes.py_function.inference.library_results import HostCall, outcome_of
from tf_graphlint.fixes.py_function.inference.observing import Observer
from tf_graphlint.fixes.py_function.inference.outcomes import (
    NOTHING,
    Outcome,
    combined,
    joined,
    list_of,
    of_python,
    row_of,
)
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS
from tf_graphlint.knowledge import dtypes, tensor_methods

_DEEPEST_CALL = 3
_AS_NUMPY = {"flatten": "ravel"}


class Describer:
    """Walks statements in order, as they would run."""

    def __init__(self, roles: Roles, home: Site, depth: int = _DEEPEST_CALL) -> None:
        self._roles, self._home, self._depth = roles, home, depth
        self._seen = Observer(roles, home, holds_bridge=depth == _DEEPEST_CALL)
        self.names: dict[str, Outcome] = {}
        self.returned: list[Outcome] = []

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets=targets, value=value):
                    outcome = self.of(value)
                    for target in targets:
                        self._assign(target, outcome)
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._assign(target, self.of(value))
                case ast.AugAssign(target=ast.Name() as target, op=operator, value=value):
                    current = self.of(target)
                    updated = combined(current, self.of(value), divides=isinstance(operator, ast.Div))
                    self.names[target.id] = updated if current.is_python else current
                case ast.Return(value=value):
                    self.returned.append(self.of(value) if value else NOTHING)
                case ast.Expr(
                    value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)) as call
                ):
                    self._mutate(name, method, call)
                case ast.With():
                    for item in statement.items:
                        if item.optional_vars:
                            self._assign(item.optional_vars, self.of(item.context_expr))
                    self.run(statement.body)
                case ast.If() | ast.For() | ast.While() | ast.Try():
                    self._branch(statement)

    def _mutate(self, name: str, method: str, call: ast.Call) -> None:
        current = self.names.get(name)
        if current and method in ("append", "extend", "insert") and call.args:
            added = self.of(call.args[-1]) if method == "extend" else list_of(self.of(call.args[-1]))
            self.names[name] = added.ranked(added.rank) if current.made_by == "[]" else joined(current, added)
        elif current and method in ("thumbnail", "resize", "pop", "remove"):
            self.names[name] = current.ranked(current.rank)

    def _branch(self, statement: ast.If | ast.For | ast.While | ast.Try) -> None:
        if isinstance(statement, ast.For):
            self._assign(statement.target, self._element(statement.iter))
        blocks = [statement.body, statement.orelse]
        if isinstance(statement, ast.Try):
            blocks = [statement.body + statement.orelse, *(handler.body for handler in statement.handlers)]
        before, ends = self.names, []
        for block in blocks:
            self.names = dict(before)
            self.run(block)
            ends.append(self.names)
        self.names = {}
        for name in dict.fromkeys(name for end in ends for name in end):
            found = [end.get(name) or self._earlier(name, statement) for end in ends]
            self.names[name] = reduce(
                joined, [each for each in found if each and each.made_by != "[]"] or [NOTHING]
            )

    def _earlier(self, name: str, statement: ast.stmt) -> Outcome | None:
        """What a name held before a statement that may not assign it. None if it held nothing."""
        assert isinstance(self._home.node, FUNCTIONS)
        bindings = bound_in(self._home.node).get(name, ())
        if not any(def_use.start_of(binding) < def_use.start_of(statement) for binding in bindings):
            return None
        reads = (n for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        first = min((node for node in reads if node.id == name), key=def_use.start_of, default=None)
        return self._seen.outcome(first, self.names.keys()) if first else NOTHING

    def _assign(self, target: ast.expr, outcome: Outcome) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = outcome
        elif isinstance(target, ast.Tuple | ast.List):
            items = outcome.items if len(outcome.items or ()) == len(target.elts) else None
            for position, part in enumerate(target.elts):
                self._assign(part, items[position] if items else row_of(outcome))
        elif isinstance(target, ast.Starred):
            self._assign(target.value, NOTHING)

    def of(self, node: ast.expr) -> Outcome:
        if isinstance(node, ast.Name) and node.id in self.names:
            return self.names[node.id]
        seen = self._seen.outcome(node, self.names.keys())
        if isinstance(node, ast.Name) or self._roles.is_real(self._home.at(node)):
            return seen
        derived = self._derived(node)
        if seen.dtype and (derived.assumed or not derived.dtype) and not derived.items:
            derived = derived.typed(seen.dtype).but(is_python=seen.is_python, made_by=derived.made_by)
        if seen.shape is not None and derived.rank is None:
            derived = derived.but(shape=seen.shape)
        return derived.but(seen=seen.seen) if seen.seen and seen.rank == derived.rank else derived

    def _derived(self, node: ast.expr) -> Outcome:
        match node:
            case ast.Constant(value=value):
                return of_python(type(value).__name__)
            case ast.JoinedStr():
                return of_python("str")
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left=left, op=operator, right=right):
                result = combined(self.of(left), self.of(right), divides=isinstance(operator, ast.Div))
                if isinstance(operator, ast.MatMult):
                    return result.ranked(None)
                is_list = any(isinstance(side, ast.List | ast.ListComp) for side in (left, right))
                return result.ranked(result.rank) if is_list else result
            case ast.UnaryOp(op=operator, operand=operand):
                return of_python("bool") if isinstance(operator, ast.Not) else self.of(operand)
            case ast.Compare(left=left, ops=[operator, *_], comparators=[right, *_]):
                if isinstance(operator, ast.In | ast.NotIn | ast.Is | ast.IsNot):
                    return of_python("bool")
                return combined(self.of(left), self.of(right), divides=False).typed("bool")
            case ast.IfExp(body=body, orelse=otherwise):
                return joined(self.of(body), self.of(otherwise))
            case ast.BoolOp(values=values):
                return reduce(joined, map(self.of, values))
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                items = tuple(map(self.of, parts))
                if not items or any(isinstance(part, ast.Starred) for part in parts):
                    return NOTHING if items else Outcome(made_by="[]")
                listed = list_of(reduce(joined, items), len(items))
                return listed.but(items=items) if isinstance(node, ast.Tuple) else listed
            case ast.ListComp() | ast.GeneratorExp():
                outer = dict(self.names)
                for generator in node.generators:
                    self._assign(generator.target, self._element(generator.iter))
                listed, self.names = list_of(self.of(node.elt)), outer
                return listed
            case ast.Subscript():
                return self._subscript(node)
            case ast.Attribute(value=value, attr=name):
                owner = self.of(value)
                if name == "T":
                    return owner.ranked(owner.rank)
                if name in ("shape", "size", "ndim") and not owner.made_by:
                    return of_python("int", int(name == "shape"))
                if not owner.made_by:
                    return NOTHING
                if name == "values" and owner.dtype:
                    return owner.but(made_by="")
                return outcome_of(HostCall(f"{owner.made_by}().{name}", [owner], [], {}, self._seen.sizes))
        return NOTHING

    def _element(self, iterated: ast.expr) -> Outcome:
        is_count = isinstance(iterated, ast.Call) and syntax.dotted(iterated.func) == "range"
        return of_python("int") if is_count else row_of(self.of(iterated))

    def _subscript(self, node: ast.Subscript) -> Outcome:
        if entry := self._seen.entry(node.value):
            return entry
        owner, indices = self.of(node.value), getattr(node.slice, "elts", [node.slice])
        if owner.items and isinstance(position := getattr(node.slice, "value", None), int):
            return owner.items[position] if position < len(owner.items) else NOTHING
        if owner.made_by and owner.dtype is None:
            return Outcome(made_by=f"{owner.made_by}().__getitem__")
        if isinstance(getattr(node.slice, "value", None), str):
            return NOTHING
        if owner.dtype == "string" and owner.rank == 0:
            return owner
        texts = [ast.unparse(index) for index in indices]
        added = [text == "None" or text.endswith("newaxis") for text in texts]
        if owner.shape is not None and texts[0] == "..." and added[1:] == [True]:
            return owner.shaped((*owner.shape, 1))
        rank = owner.rank
        for index, text, is_new in zip(indices, texts, added, strict=True):
            if not (isinstance(index, ast.Slice) or text == "..."):
                is_scalar = self.of(index).rank == 0
                rank = None if rank is None or not (is_new or is_scalar) else rank + (1 if is_new else -1)
        return owner.ranked(None if rank is None or rank < 0 else rank)

    def _call(self, node: ast.Call) -> Outcome:
        site = self._home.at(node)
        if receiver := fetched_from(node):
            return self.of(receiver)
        if function := self._roles.function_called(site):
            return self._entered(function, node)
        fact = self._roles.call_at(site)
        name, written = fact.callee if fact else "", list(node.args)
        keywords = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if isinstance(node.func, ast.Attribute) and (not fact or fact.receiver or not name or "()" in name):
            if method == "get" and (entry := self._seen.entry(node.func.value)):
                return joined(entry, self.of(written[1])) if len(written) == 2 else entry
            owner = self.of(node.func.value)
            if outcome := self._method(owner, method, node):
                return outcome
            if owner.made_by or not fact or fact.receiver or not name:
                written.insert(0, node.func.value)
                name = (
                    f"{owner.made_by}().{method}" if owner.made_by else f"np.{_AS_NUMPY.get(method, method)}"
                )
                name = name if owner.made_by or method in tensor_methods.OF_ARRAYS else ""
        elif not name and isinstance(node.func, ast.Name):
            name = f"builtins.{node.func.id}"
        arguments = [self.of(part) for part in written or list(keywords.values())[:1]]
        if name in ("builtins.list", "builtins.sorted", "builtins.abs") and arguments:
            return arguments[0]
        if name in ("builtins.sum", "builtins.min", "builtins.max") and arguments:
            return row_of(arguments[0]) if len(arguments) == 1 else reduce(joined, arguments)
        if name in dtypes.BY_NAME and name.startswith("np.") and arguments:
            return arguments[0].typed(dtypes.BY_NAME[name])
        outcome = outcome_of(HostCall(name, arguments, written, keywords, self._seen.sizes))
        declared = keywords.get("dtype") or (
            written[1] if name in ("np.array", "np.asarray") and written[1:] else None
        )
        is_array = not outcome.made_by.startswith("pandas")
        return outcome.typed(self._seen.dtype_named(declared)) if declared and is_array else outcome

    def _method(self, owner: Outcome, method: str, node: ast.Call) -> Outcome | None:
        if method == "astype":
            given = next(iter([*node.args, *(keyword.value for keyword in node.keywords)]), None)
            converted = owner.typed(self._seen.dtype_named(given) if given else None)
            is_frame = owner.made_by.startswith("pandas")
            like = (
                self.of(given.value) if isinstance(given, ast.Attribute) and given.attr == "dtype" else None
            )
            converted = converted.but(dtype=like.dtype, typed_like=like.typed_like) if like else converted
            return converted.but(made_by=owner.made_by) if is_frame else converted
        if method == "to_numpy" and (given := next(iter([*node.args, *_named(node, "dtype")]), None)):
            is_table = re.fullmatch(r"pandas\.read_\w+(\(\)\.(dropna|fillna|drop|astype))*", owner.made_by)
            return owner.typed(self._seen.dtype_named(given)).ranked(2 if is_table else None)
        if method in ("item", "tolist"):
            return owner.but(is_python=True).shaped(() if method == "item" else owner.shape)
        if method in tensor_methods.OF_STRINGS | {"join", "title"} and (
            owner.dtype == "string" or method == "decode"
        ):
            kind = tensor_methods.STRING_RESULTS.get(method, "str")
            return of_python("str", 1) if kind == "list" else of_python("str" if kind == "bytes" else kind)
        if method in ("index", "count") and owner.rank != 0 and not owner.made_by:
            return of_python("int")
        return None

    def _entered(self, function: Function, call: ast.Call) -> Outcome:
        if not self._depth or syntax.is_generator(function.node):
            return NOTHING
        inner = Describer(self._roles, function.site, self._depth - 1)
        parameters = syntax.parameter_names(function.node)[function.is_method :]
        given = dict(zip(parameters, call.args, strict=False)) | {
            k.arg: k.value for k in call.keywords if k.arg
        }
        inner.names = {name: outcome for name, part in given.items() if (outcome := self.of(part)) != NOTHING}
        if isinstance(function.node, ast.Lambda):
            return inner.of(function.node.body)
        inner.run(function.node.body)
        return reduce(joined, inner.returned) if inner.returned else NOTHING


def _named(call: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg == name]
