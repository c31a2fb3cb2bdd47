"""Working out what the expressions of a span give, from the analysis and from the table of host results."""

from __future__ import annotations

import ast
import re
from functools import reduce

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.lattice import join_shapes
from tf_graphlint.analysis.objects import Function, Mapping, Sequence
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import dtype_named, dtype_of, python_type, shape_of
from tf_graphlint.analysis.values import Array, Const, Tensor, Value
from tf_graphlint.fixes.aliases import bound_in
from tf_graphlint.fixes.bridging import flow
from tf_graphlint.fixes.bridging.library_results import HostCall, outcome_of
from tf_graphlint.fixes.bridging.outcomes import (
    NOTHING,
    PYTHON_TYPES,
    Outcome,
    Size,
    combined,
    joined,
    of_python,
)
from tf_graphlint.fixes.bridging.roles import Roles, fetched_from
from tf_graphlint.fixes.standins import stands_for
from tf_graphlint.fixes.surroundings import FUNCTIONS, ancestors_of
from tf_graphlint.knowledge import dtypes, tensor_methods

_DEEPEST_CALL = 3
_AS_NUMPY = {"flatten": "ravel"}


class Describer:
    """Walks statements in order, as they would run."""

    def __init__(self, roles: Roles, home: Site, depth: int = _DEEPEST_CALL) -> None:
        self._roles, self._home, self._depth = roles, home, depth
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
            added = self.of(call.args[-1]) if method == "extend" else _list_of(self.of(call.args[-1]))
            self.names[name] = added.ranked(added.rank) if current.maker == "[]" else joined(current, added)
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
                joined, [each for each in found if each and each.maker != "[]"] or [NOTHING]
            )

    def _earlier(self, name: str, statement: ast.stmt) -> Outcome | None:
        """What a name held before a statement that may not assign it. None if it held nothing."""
        assert isinstance(self._home.node, FUNCTIONS)
        bindings = bound_in(self._home.node).get(name, ())
        if not any(flow.start_of(binding) < flow.start_of(statement) for binding in bindings):
            return None
        reads = (n for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        first = min((node for node in reads if node.id == name), key=flow.start_of, default=None)
        return self._seen(first) if first else NOTHING

    def _assign(self, target: ast.expr, outcome: Outcome) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = outcome
        elif isinstance(target, ast.Tuple | ast.List):
            items = outcome.items if len(outcome.items or ()) == len(target.elts) else None
            for position, part in enumerate(target.elts):
                self._assign(part, items[position] if items else _row_of(outcome))
        elif isinstance(target, ast.Starred):
            self._assign(target.value, NOTHING)

    def of(self, node: ast.expr) -> Outcome:
        if isinstance(node, ast.Name) and node.id in self.names:
            return self.names[node.id]
        seen = self._seen(node)
        if isinstance(node, ast.Name) or self._roles.is_real(self._home.at(node)):
            return seen
        derived = self._derived(node)
        if seen.dtype and (derived.assumed or not derived.dtype) and not derived.items:
            derived = derived.typed(seen.dtype).but(is_python=seen.is_python, maker=derived.maker)
        if seen.shape is not None and derived.rank is None:
            derived = derived.but(shape=seen.shape)
        return derived.but(seen=seen.seen) if seen.seen and seen.rank == derived.rank else derived

    def _seen(self, node: ast.expr) -> Outcome:
        site = self._home.at(node)
        values = self._roles.values(site) or self._constant(site)
        if not values or any(stands_for(value) == "object" for value in values):
            return NOTHING
        found = {dtype_of(value, dtypes.IN_NUMPY) for value in values}
        kinds = {stands_for(value) or python_type(value) for value in values}
        outcome = Outcome(
            found.pop() if len(found) == 1 else None, is_python=kinds <= {*PYTHON_TYPES, "bytes"}
        )
        shape = reduce(join_shapes, map(shape_of, values))
        if isinstance(shape, tuple):
            outcome = outcome.ranked(len(shape)).but(
                seen=tuple(d if isinstance(d, int) else None for d in shape)
            )
        is_dense = all(
            isinstance(value, Tensor) and value.kind not in ("sparse", "ragged") for value in values
        )
        is_cheap = not any(isinstance(part, ast.Call | ast.BinOp) for part in ast.walk(node))
        is_input = self._depth == _DEEPEST_CALL and self.names.keys().isdisjoint(syntax.names_read(node))
        if is_dense and is_cheap and is_input and not self._roles.may_be_python(site):
            return outcome.but(typed_like=site, shaped_like=site)
        return outcome

    def _constant(self, site: Site) -> list[Value]:
        """A name of the module that is assigned once."""
        name = getattr(site.node, "id", "")
        is_local = any(name in bound_in(n) for n in ancestors_of(site) if isinstance(n, FUNCTIONS))
        module = self._roles.evidence.unit.modules.get(site.source.path)
        is_single = len(bound_in(site.source.tree).get(name, ())) == 1
        return [module.names[name]] if module and name in module.names and is_single and not is_local else []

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
                is_list = any(isinstance(side, ast.List | ast.ListComp) for side in (left, right))
                return (
                    result.ranked(None if isinstance(operator, ast.MatMult) else result.rank)
                    if (is_list or isinstance(operator, ast.MatMult))
                    else result
                )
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
                    return NOTHING if items else Outcome(maker="[]")
                listed = _list_of(reduce(joined, items), len(items))
                return listed.but(items=items) if isinstance(node, ast.Tuple) else listed
            case ast.ListComp() | ast.GeneratorExp():
                outer = dict(self.names)
                for generator in node.generators:
                    self._assign(generator.target, self._element(generator.iter))
                listed, self.names = _list_of(self.of(node.elt)), outer
                return listed
            case ast.Subscript():
                return self._subscript(node)
            case ast.Attribute(value=value, attr=name):
                owner = self.of(value)
                if name == "T":
                    return owner.ranked(owner.rank)
                if name in ("shape", "size", "ndim") and not owner.maker:
                    return of_python("int", int(name == "shape"))
                if not owner.maker:
                    return NOTHING
                if name == "values" and owner.dtype:
                    return owner.but(maker="")
                return outcome_of(HostCall(f"{owner.maker}().{name}", [owner], [], {}, self._sizes))
        return NOTHING

    def _element(self, iterated: ast.expr) -> Outcome:
        is_count = isinstance(iterated, ast.Call) and syntax.dotted(iterated.func) == "range"
        return of_python("int") if is_count else _row_of(self.of(iterated))

    def _entries(self, node: ast.expr) -> Outcome | None:
        """What any entry of a dictionary is."""
        site = self._home.at(node)
        values = self._roles.values(site) or self._constant(site)
        if not values or not all(isinstance(value, Mapping) for value in values):
            return None
        entries = [e for m in values if isinstance(m, Mapping) for e in (*m.entries.values(), m.rest) if e]
        found = {(dtype_of(e, dtypes.IN_NUMPY), shape_of(e) == (), not isinstance(e, Array)) for e in entries}
        if len(found) != 1:
            return NOTHING
        dtype, is_scalar, is_python = found.pop()
        return Outcome(dtype, is_python=is_python, shape=() if is_scalar else None)

    def _subscript(self, node: ast.Subscript) -> Outcome:
        if entry := self._entries(node.value):
            return entry
        owner, indices = self.of(node.value), getattr(node.slice, "elts", [node.slice])
        if owner.items and isinstance(position := getattr(node.slice, "value", None), int):
            return owner.items[position] if position < len(owner.items) else NOTHING
        if owner.maker and owner.dtype is None:
            return Outcome(maker=f"{owner.maker}().__getitem__")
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
            if method == "get" and (entry := self._entries(node.func.value)):
                return joined(entry, self.of(written[1])) if len(written) == 2 else entry
            owner = self.of(node.func.value)
            if outcome := self._method(owner, method, node):
                return outcome
            if owner.maker or not fact or fact.receiver or not name:
                written.insert(0, node.func.value)
                name = f"{owner.maker}().{method}" if owner.maker else f"np.{_AS_NUMPY.get(method, method)}"
                name = name if owner.maker or method in tensor_methods.OF_ARRAYS else ""
        elif not name and isinstance(node.func, ast.Name):
            name = f"builtins.{node.func.id}"
        arguments = [self.of(part) for part in written or list(keywords.values())[:1]]
        if name in ("builtins.list", "builtins.sorted", "builtins.abs") and arguments:
            return arguments[0]
        if name in ("builtins.sum", "builtins.min", "builtins.max") and arguments:
            return _row_of(arguments[0]) if len(arguments) == 1 else reduce(joined, arguments)
        if name in dtypes.BY_NAME and name.startswith("np.") and arguments:
            return arguments[0].typed(dtypes.BY_NAME[name])
        outcome = outcome_of(HostCall(name, arguments, written, keywords, self._sizes))
        declared = keywords.get("dtype") or (
            written[1] if name in ("np.array", "np.asarray") and written[1:] else None
        )
        is_array = not outcome.maker.startswith("pandas")
        return outcome.typed(self._dtype_named(declared)) if declared and is_array else outcome

    def _method(self, owner: Outcome, method: str, node: ast.Call) -> Outcome | None:
        if method == "astype":
            given = next(iter([*node.args, *(keyword.value for keyword in node.keywords)]), None)
            converted = owner.typed(self._dtype_named(given) if given else None)
            is_frame = owner.maker.startswith("pandas")
            like = (
                self.of(given.value) if isinstance(given, ast.Attribute) and given.attr == "dtype" else None
            )
            converted = converted.but(dtype=like.dtype, typed_like=like.typed_like) if like else converted
            return converted.but(maker=owner.maker) if is_frame else converted
        if method == "to_numpy" and (given := next(iter([*node.args, *_named(node, "dtype")]), None)):
            is_table = re.fullmatch(r"pandas\.read_\w+(\(\)\.(dropna|fillna|drop|astype))*", owner.maker)
            return owner.typed(self._dtype_named(given)).ranked(2 if is_table else None)
        if method in ("item", "tolist"):
            return owner.but(is_python=True).shaped(() if method == "item" else owner.shape)
        if method in tensor_methods.OF_STRINGS | {"join", "title"} and (
            owner.dtype == "string" or method == "decode"
        ):
            kind = tensor_methods.STRING_RESULTS.get(method, "str")
            return of_python("str", 1) if kind == "list" else of_python("str" if kind == "bytes" else kind)
        if method in ("index", "count") and owner.rank != 0 and not owner.maker:
            return of_python("int")
        return None

    def _dtype_named(self, node: ast.expr) -> str | None:
        found = {dtype_named(value) for value in self._roles.values(self._home.at(node))}
        if found - {None}:
            return found.pop() if len(found) == 1 else None
        text = ast.unparse(node).strip("'").rpartition(".")[2]
        return dtypes.IN_NUMPY.get(text) or dtypes.BY_TEXT.get(text)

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

    def _sizes(self, node: ast.expr | None) -> list[Size] | None:
        if isinstance(node, ast.Tuple | ast.List):
            return [self._size(part) for part in node.elts]
        values = self._constant(self._home.at(node)) if node else []
        items = values[0].items if values and isinstance(values[0], Sequence) else None
        if node and ast.unparse(node).removeprefix("-").isdecimal():
            return [self._size(node)]
        return None if items is None else [None] * len(items)

    def _size(self, node: ast.expr) -> Size:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        site = self._home.at(node)
        is_constant = any(isinstance(v, Const) and python_type(v) == "int" for v in self._constant(site))
        return site if is_constant and self._depth == _DEEPEST_CALL else None


def _named(call: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg == name]


def _list_of(element: Outcome, length: int | None = None) -> Outcome:
    return element.shaped(None if element.shape is None else (length, *element.shape)).but(maker="")


def _row_of(outcome: Outcome) -> Outcome:
    if outcome.dtype == "string" and outcome.rank == 0:
        return outcome
    return outcome.shaped(outcome.shape[1:] if outcome.shape else None).but(maker="")
