"""Following a bridge's result to the places where TensorFlow takes it over."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import LinkKind
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import dtype_named, dtype_of, leaves
from tf_graphlint.fixes.py_function.classify import Roles
from tf_graphlint.fixes.safety.numbers import casts_behind
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.node_parts import attr_of, elements_of, literal_of, slice_of
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, function_of, parent_of
from tf_graphlint.fixes.text.templates import Code, Rewrite, code
from tf_graphlint.knowledge import tf_ops

_FARTHEST = 10
_JOINING = ("broadcast", "matmul", "stack", "concat", "where")

Dtype = str | Code
"""A name, or code that gives the dtype while tracing."""


@dataclass(frozen=True, slots=True)
class Exit:
    site: Site
    demands: Dtype | None = None
    """What TensorFlow would have converted a host value to."""
    suggests: Dtype | None = None
    """What the value is cast to, so that a bridge loses nothing by giving it at once."""
    adapts: bool = False
    """Whether it takes the dtype of a tensor that it meets, known or not."""
    is_op: bool = True
    rewrite: Rewrite | None = None
    gives_shape: bool = False
    """Whether the user's own code declares the value's shape here."""
    is_use: bool = True
    """False where nothing shows of the dtype, as at `set_shape`."""


Exits = list[Exit] | None
"""None if host code may get the value, which a tensor would then break."""
Path = tuple[int | None, ...]
"""The positions of the value in the containers around it, the outermost last."""


class ExitFinder:
    def __init__(self, roles: Roles) -> None:
        self._roles = roles

    def of_reads(self, reads: list[Site], depth: int = _FARTHEST) -> Exits:
        """Code that comes after `set_shape` was written for a tensor."""
        found: list[Exits] = []
        for read in reads:
            is_tensor = any(not each.is_use for exits in found for each in exits or ())
            exits = self.of(read, (), depth)
            found.append([Exit(read, is_use=False)] if exits is None and is_tensor else exits)
        return _all(found)

    def of(self, site: Site, path: Path = (), depth: int = _FARTHEST) -> Exits:
        parent = parent_of(site)
        if isinstance(parent, ast.keyword):
            return self._of_keyword(site, parent, path)
        if not depth or not isinstance(parent, ast.expr | ast.stmt):
            return None
        outer = site.at(parent)
        match parent:
            case ast.Tuple(elts=items) | ast.List(elts=items):
                is_exact = not any(isinstance(item, ast.Starred) for item in items)
                position = next(n for n, item in enumerate(items) if item is site.node)
                return self.of(outer, (*path, position if is_exact else None), depth - 1)
            case ast.Dict(values=items) if site.node in items:
                return self.of(outer, (*path, None), depth - 1)
            case ast.IfExp(test=test) if test is not site.node:
                return self.of(outer, path, depth - 1)
            case ast.Return() | ast.Lambda():
                return self.of_return(site, path, depth - 1)
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                return self._of_target(outer, target, path, depth - 1)
            case ast.Expr():
                return []
            case ast.Call() if site.node is not parent.func:
                return self._of_argument(outer, site, path, depth - 1)
            case ast.Attribute(attr="set_shape") if isinstance(call := parent_of(outer), ast.Call):
                return [Exit(site.at(call), gives_shape=True, is_use=False)]
            case ast.If() if not path and self._is_converted(site):
                return [Exit(site, "bool")]
        beside = self._roles.tensor_beside(outer)
        if beside and casts_behind(beside, self._roles.fact_index):
            return None  # Eagerly that is a Python number, which has no dtype to demand.
        dtype = beside and self._dtype_of(beside)
        return [Exit(outer, dtype, adapts=True)] if beside and beside != site and not path else None

    def _entries_around(self, site: Site) -> list[Entered]:
        function = function_of(site)
        return self._roles.entries(site.at(function)) if function else []

    def _is_converted(self, site: Site) -> bool:
        entries = self._entries_around(site)
        return bool(entries) and all(entry.context.converted for entry in entries)

    def of_return(self, site: Site, path: Path, depth: int = _FARTHEST) -> Exits:
        entries = self._entries_around(site)
        found = [
            self.of(entry.site, path, depth)
            if _is_called_directly(entry)
            else [Exit(entry.site, is_op=False)]
            for entry in {entry.site: entry for entry in entries}.values()
        ]
        return _all(found) if found else None

    def _of_target(self, statement: Site, target: ast.expr, path: Path, depth: int) -> Exits:
        if isinstance(target, ast.Tuple | ast.List):
            position = path[-1] if path else None
            if position is None or position >= len(target.elts):
                return None
            return self._of_target(statement, target.elts[position], path[:-1], depth)
        if isinstance(target, ast.Subscript) and isinstance(literal_of(target.slice), str):
            target, path = target.value, (*path, None)
        if not isinstance(target, ast.Name) or function_of(statement) is None:
            return None
        reads = def_use.later_reads(target.id, statement, def_use.end_of(statement.node))
        key = _key_stored(statement)
        if not (key or path):
            return self.of_reads(reads, depth)
        return _all(
            [self._of_entry(read, key, path, depth) if key else self.of(read, path, depth) for read in reads]
        )

    def _of_entry(self, read: Site, key: str, path: Path, depth: int) -> Exits:
        """The exits that follow from one read of a dictionary that holds the value under `key`."""
        parent = parent_of(read)
        other = literal_of(slice_of(parent))
        if not (isinstance(parent, ast.Subscript) and isinstance(other, str)):
            return self.of(read, path, depth)
        is_it = other == key and isinstance(parent.ctx, ast.Load)
        return self.of(read.at(parent), path[:-1], depth) if is_it else []

    def _of_keyword(self, site: Site, argument: ast.keyword, path: Path) -> Exits:
        node = next(outer for outer in ancestors_of(site) if outer is not argument)
        call = self._roles.call_at(site.at(node)) if isinstance(node, ast.Call) else None
        is_first = call is not None and not call.arguments.positional
        takes_data = argument.arg in ("x", "value", "tensor", "input", "image", "images")
        return self._of_op(call, site, path) if call and is_first and takes_data else None

    def _of_argument(self, outer: Site, site: Site, path: Path, depth: int) -> Exits:
        assert isinstance(outer.node, ast.Call)
        function = outer.node.func
        if isinstance(function, ast.Attribute) and function.attr in ("assign", "assign_add", "assign_sub"):
            return [Exit(outer, code("{0:atom}.dtype", site.at(function.value).text))]
        if name := def_use.list_appended_to(outer.node):
            return self._of_list(outer, name, (*path, None), depth)
        if call := self._roles.call_at(outer):
            return self._of_op(call, site, path)
        entered = self._roles.function_called(outer)
        if entered is None or isinstance(entered.node, ast.Lambda):
            return None
        parameters = [*entered.node.args.posonlyargs, *entered.node.args.args]
        position = next(n for n, argument in enumerate(outer.node.args) if argument is site.node)
        position += entered.is_method and isinstance(function, ast.Attribute)
        if position >= len(parameters):
            return None
        first = entered.site.at(entered.node.body[0])
        reads = def_use.later_reads(parameters[position].arg, first, def_use.start_of(first.node))
        found = _all([self.of(read, path, depth) for read in reads])
        # Code that gives a dtype means nothing in another function, and other callers may need the old op.
        is_local = any(isinstance(each.demands, Code) or each.rewrite for each in found or ())
        return None if is_local else found

    def _of_list(self, append: Site, name: str, path: Path, depth: int) -> Exits:
        function, statement = function_of(append), parent_of(append)
        if (
            function is None
            or name not in syntax.names_assigned(function)
            or not isinstance(statement, ast.Expr)
        ):
            return None
        reads = def_use.later_reads(name, append.at(statement), def_use.end_of(statement))
        uses = (read for read in reads if attr_of(parent_of(read)) != "append")
        return _all([[Exit(append, is_op=False)], *(self.of(read, path, depth) for read in uses)])

    def _of_op(self, call: Call, site: Site, path: Path) -> Exits:
        is_faulty = not self._roles.is_op(call.site) or self._roles.fact_index.check_results.get(call.site)
        if is_faulty and call.callee != "tf.constant":
            return None
        if call.callee in ("tf.cast", "tf.convert_to_tensor", "tf.constant"):
            return self._of_conversion(call)
        op = tf_ops.op_named(call.callee)
        others = [
            operand.site for operand in call.arguments.positional if operand.site and operand.site != site
        ]
        others += [site.at(item) for item in elements_of(site.node)] if path else []
        beside = next(filter(self._roles.is_real, others[op is not None and op.shape == "where" :]), None)
        if op and op.shape in _JOINING and beside:
            return [Exit(call.site, self._dtype_of(beside), adapts=True)]
        return [Exit(call.site, gives_shape=call.callee == "tf.ensure_shape")]

    def _of_conversion(self, call: Call) -> Exits:
        given = call.arguments.operand(1, "dtype")
        dtype: Dtype | None = given and dtype_named(given.value)
        if given and given.site and not dtype and not isinstance(given.site.node, ast.Name):
            dtype = code("{0}", given.site.text) if given.site.text.endswith(".dtype") else None
        if call.callee == "tf.cast":
            return [Exit(call.site, suggests=dtype)]
        if (given and not dtype) or len(list(call.arguments)) > 1 + bool(given):
            return None
        tensors = (leaf for leaf in leaves(call.arguments.first) if isinstance(leaf, Tensor))
        if call.callee == "tf.constant" and len({tensor.dtype for tensor in tensors} - {None}) > 1:
            return None  # Tensors of several dtypes cannot be stacked.
        conversion = Rewrite(call.site.callee, code("{tf}.convert_to_tensor"))
        return [Exit(call.site, dtype, rewrite=conversion if call.callee == "tf.constant" else None)]

    def _dtype_of(self, tensor: Site) -> Dtype | None:
        found = {dtype_of(value) for value in self._roles.values(tensor)}
        known = found.pop() if len(found) == 1 else None
        is_parameter = isinstance(tensor.node, ast.Name) and tensor.text in _parameters_around(tensor)
        return known or (code("{0}.dtype", tensor.text) if is_parameter else None)


def _parameters_around(site: Site) -> set[str]:
    function = function_of(site)
    arguments = (node for node in ast.walk(function.args) if isinstance(node, ast.arg)) if function else ()
    return {argument.arg for argument in arguments}


def _key_stored(statement: Site) -> str | None:
    target = (
        next(iter(syntax.targets_of(statement.node)), None) if isinstance(statement.node, ast.stmt) else None
    )
    key = literal_of(slice_of(target))
    return key if isinstance(key, str) else None


def _is_called_directly(entry: Entered) -> bool:
    """Whether the project's own code gets the result, and not a library that makes a tensor of it."""
    link = entry.context.chain
    return link is not None and link.site == entry.site.callee and link.kind is LinkKind.CALL


def _all(found: list[Exits]) -> Exits:
    return None if None in found else [each for exits in found for each in exits or ()]
