"""What a parameter is taken to be when no caller shows it, judged by its annotation and its uses."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    DynamicDim,
    Origin,
    PartialShape,
    StaticShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Dataset, Function
from tf_graphlint.analysis.values.partial_shapes import batch_of, dim_at, partial_shape
from tf_graphlint.knowledge import datasets, tf_ops
from tf_graphlint.knowledge.names import words
from tf_graphlint.source import trees

Resolver = Callable[[ast.expr], str]
"""Gives the canonical name that a dotted expression has in the function's scope, or ""."""

_TYPE_TESTS = ("isinstance", "type", "is_nested", "is_tensor", "hasattr", "flatten", "map_structure")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# Lists and strings have `+`, `*` and `%` too.
_ARITHMETIC = (ast.Sub, ast.Div, ast.Pow, ast.MatMult, ast.FloorDiv)
_SHAPES_FROM_LISTS = ("given", "range", "constant", "stack", "concat")
_PYTHON_ANNOTATIONS = ("int", "float", "str", "bool", "bytes")
_SHAPES_FROM_NUMBERS = ("same", "broadcast", "where", None)
_TENSOR_ANNOTATION = re.compile(r"Tensor(?!Sh|Sp)|Float|Int\b|Array\b")
_ONE_TENSOR_ANNOTATION = re.compile(r"(?:Optional\[)?(?:\w+\.)*Tensor(?:Type)?\]?(?: \| None)?")
_TENSOR_ATTRIBUTES = ("shape", "get_shape", "set_shape", "dtype", "ndim", "numpy", "device", "name")
_FLATTEN = ("tf.nest.flatten", "tree.flatten", "keras.tree.flatten")
# A Python number or a list of sizes is seldom what these are given.
_OF_DATA = words("mean std var median argmax argmin reshape transpose squeeze clip where linalg.norm", "np.")
_SHAPES = words("tf.shape keras.ops.shape keras.backend.shape keras.backend.int_shape")
_SPEC = re.compile(r"spec|shape|dtype|size|name")


NameUse = tuple[ast.AST, ast.Name]
"""A name with the node that it is part of."""


@syntax.cache_on_node
def _lives(function: FunctionNode) -> dict[str, list[list[NameUse]]]:
    """For each name: its uses in the order of the text, split wherever it is assigned."""
    found: list[tuple[tuple[int, int], int, NameUse]] = []
    for parent in (function, *syntax.own_nodes(function)):
        for child in trees.children(parent):
            if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Load):
                found.append(((child.lineno, child.col_offset), 0, (parent, child)))
            elif isinstance(child, ast.Name):
                # The value is worked out before the name is bound.
                end = (
                    (parent.end_lineno or 0, parent.end_col_offset or 0)
                    if isinstance(parent, ast.Assign)
                    else None
                )
                found.append((end or (child.lineno, sys.maxsize), 1, (parent, child)))
    lives: dict[str, list[list[NameUse]]] = {}
    for _, is_store, use in sorted(found, key=lambda entry: entry[:2]):
        runs = lives.setdefault(use[1].id, [[]])
        if is_store:
            runs.append([])
        else:
            runs[-1].append(use)
    return lives


def _uses(function: Function, name: str) -> list[NameUse]:
    """Those of a parameter, until it is first assigned."""
    return _lives(function.node).get(name, [[]])[0]


def _shows_array(parent: ast.AST, name: ast.Name, resolve: Resolver) -> bool:
    """A use that no Python number and no list would survive."""
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("shape", "get_shape", "set_shape", "numpy")
    if isinstance(parent, ast.Subscript):
        return parent.value is name and isinstance(parent.slice, ast.Tuple)
    return _first_argument_of(parent, name, resolve) in _SHAPES


def _shows_one_value(parent: ast.AST, name: ast.Name, resolve: Resolver) -> bool:
    """A use that no list or dictionary would survive."""
    if isinstance(parent, ast.BinOp):
        has_float = any(
            isinstance(side, ast.Constant) and type(side.value) is float
            for side in (parent.left, parent.right)
        )
        return isinstance(parent.op, _ARITHMETIC) or has_float
    if isinstance(parent, ast.UnaryOp):
        return isinstance(parent.op, ast.USub)
    if isinstance(parent, ast.Compare):
        return isinstance(parent.ops[0], _ORDERINGS)
    if isinstance(parent, ast.Call) and parent.args[:1] == [name]:
        return tf_ops.takes_one_tensor(resolve(parent.func))
    return isinstance(parent, ast.Attribute) and parent.attr == "dtype"


def _shows_mapping(parent: ast.AST, name: ast.Name) -> bool:
    """A use that no tensor would survive."""
    if isinstance(parent, ast.Subscript) and parent.value is name:
        key = parent.slice
        return isinstance(key, ast.JoinedStr) or (isinstance(key, ast.Constant) and type(key.value) is str)
    return isinstance(parent, ast.Attribute) and parent.attr in ("items", "keys", "get")


def is_taken_apart(function: Function, name: str) -> bool:
    """Whether a parameter is unpacked or used as a dictionary, so that it is not one tensor."""
    return any(
        _shows_mapping(parent, use) or (isinstance(parent, ast.Assign) and _is_iterated(parent, use))
        for parent, use in _uses(function, name)
    )


def is_list_of_inputs(function: Function, name: str) -> bool:
    """Whether several of its items are picked by number. Nobody takes a batch apart like that."""
    picks = (
        parent.slice
        for parent, use in _uses(function, name)
        if syntax.owner_of(parent) is use and isinstance(parent, ast.Subscript)
    )
    return (
        len({pick.value for pick in picks if isinstance(pick, ast.Constant) and type(pick.value) is int}) > 1
    )


def _is_type_test(parent: ast.AST) -> bool:
    return isinstance(parent, ast.Call) and (syntax.dotted(parent.func) or "").endswith(_TYPE_TESTS)


def is_single_tensor(function: Function, name: ast.Name, resolve: Resolver) -> bool:
    """Whether the other uses of a nest, before or after this one, show that it is one tensor."""
    runs = _lives(function.node).get(name.id, [])
    uses = next((run for run in runs if any(use is name for _, use in run)), [])
    if any(_is_type_test(parent) or _shows_mapping(parent, use) for parent, use in uses):
        return False
    # A function that takes one tensor or several has a branch for each.
    excluded = _other_branches(function.node, name)
    uses = [use for use in uses if use[1] not in excluded]
    return any(_shows_array(*use, resolve) or _shows_one_value(*use, resolve) for use in uses)


def _other_branches(function: FunctionNode, name: ast.Name) -> set[ast.AST]:
    """The nodes that never run in a call in which this one does."""
    found: set[ast.AST] = set()
    for node in syntax.own_nodes(function):
        if isinstance(node, ast.If) and node.orelse and node.lineno <= name.lineno <= (node.end_lineno or 0):
            sides = [
                {part for each in side for part in trees.walk(each)} for side in (node.body, node.orelse)
            ]
            found |= sides[1] if name in sides[0] else sides[0] if name in sides[1] else set()
    return found


def is_used_as_python(function: Function, name: str) -> bool:
    """Whether a parameter indexes, counts or is formatted, so that a tensor could not replace it."""
    return any(
        isinstance(parent, ast.FormattedValue)
        # Any keyword may be an option of an op, apart from the name that ops have for their data.
        or (isinstance(parent, ast.keyword) and parent.arg != "x")
        or (isinstance(parent, ast.Subscript) and parent.slice is use)
        or (isinstance(parent, ast.Call) and syntax.dotted(parent.func) in ("range", "str"))
        for parent, use in _uses(function, name)
    )


def is_read(function: Function, name: str) -> bool:
    return bool(_uses(function, name))


def _annotation(function: Function, name: str) -> ast.expr | None:
    return syntax.parameter_annotations(function.node).get(name)


def _is_documented_as_python(function: Function, name: str) -> bool:
    """By a docstring's `x (int):`, `x : int`, `:type x: int` or `:param int x:`. "int tensor" is none."""
    docstring = (
        None if isinstance(function.node, ast.Lambda) else ast.get_docstring(function.node, clean=False)
    )
    kind = f"(?:{'|'.join(_PYTHON_ANNOTATIONS)})"
    entry = rf"^\s*(?:(?::type )?{name} *[:(] *{kind} *(?:[,.)]|$)|:param {kind} {name}:)(?!.*[Tt]ensor)"
    return docstring is not None and re.search(entry, docstring, re.MULTILINE) is not None


def annotated_dataset(function: Function, name: str, resolve: Resolver) -> Value:
    annotation = _annotation(function, name)
    if annotation is None or resolve(annotation) != "tf.data.Dataset":
        return UNKNOWN
    return Dataset(
        Tensor(kind="nest", origin=Origin("an element of this dataset", function.site.at(annotation)))
    )


def assumed(function: Function, name: str, resolve: Resolver, *, is_first: bool) -> Value:
    """A parameter of a traced function. The first, and any that is used as a tensor, is a tensor."""
    annotation, default = _annotation(function, name), function.defaults.get(name)
    uses = _uses(function, name)
    annotated = resolve(annotation) if annotation else ""
    if annotated == "tf.data.Dataset":
        return annotated_dataset(function, name, resolve)
    if annotated.removeprefix("builtins.") in _PYTHON_ANNOTATIONS or default not in (None, NONE):
        return UNKNOWN
    if not annotation and _is_documented_as_python(function, name):
        return UNKNOWN
    if any(_is_type_test(parent) for parent, _ in uses) and not is_first:
        return UNKNOWN
    if not (is_first or annotated == "tf.Tensor" or any(_shows_array(*use, resolve) for use in uses)):
        return UNKNOWN
    if any(_is_object_use(*use) for use in uses):
        return UNKNOWN
    # A `TensorSpec` has a shape and a dtype too. A spectrogram shares its name, but is computed with.
    if name.endswith("spec") and not annotation and all(_only_describes(parent) for parent, _ in uses):
        return UNKNOWN
    # People write `tf.Tensor` for a list of tensors too.
    single = annotated == "tf.Tensor" and not any(_is_iterated(*use) or _shows_mapping(*use) for use in uses)
    origin = Origin(
        f"an argument of `{function.name}`, taken to be a tensor as no caller shows it",
        function.site,
        is_guess=True,
    )
    tensor = Tensor(kind="dense" if single else "assumed_nest", origin=origin)
    return Union(frozenset({NONE, tensor})) if default else tensor


def _only_describes(parent: ast.AST) -> bool:
    return isinstance(parent, ast.Attribute) and parent.attr in ("shape", "dtype", "minimum", "maximum")


def _is_iterated(parent: ast.AST, name: ast.Name) -> bool:
    if isinstance(parent, ast.Call):
        return syntax.dotted(parent.func) in ("zip", "enumerate", "reversed", "list", "tuple")
    if isinstance(parent, ast.Assign):
        return isinstance(parent.targets[0], (ast.Tuple, ast.List))
    return isinstance(parent, (ast.For, ast.comprehension, ast.Starred))


def _is_object_use(parent: ast.AST, name: ast.Name) -> bool:
    """A use that shows a model, an iterator, a dataset, a variable or a count."""
    if isinstance(parent, ast.Call):
        return parent.func is name or syntax.dotted(parent.func) in ("next", "iter", "range")
    return isinstance(parent, ast.Attribute) and parent.attr in datasets.CHAINING_METHODS - {"take", "repeat"}


def open_shape(function: Site, *, everywhere: bool) -> StaticShape:
    """That of a parameter which no caller shows. Weights depend on the last dimension, so that stays."""
    dim = DynamicDim(function)
    return PartialShape((dim, dim), (dim, None), dim) if everywhere else batch_of(dim)


def opened(value: Value, function: Site) -> Value:
    """A parameter under `assume-dynamic`."""
    if not (isinstance(value, Tensor) and value.symbolic and not value.pending):
        return value
    batch = dim_at(value.shape, 0)
    is_batch = value.shape in (batch_of(batch), partial_shape((batch,)))
    is_open = value.shape is None or (isinstance(batch, DynamicDim) and batch.is_assumed and is_batch)
    return value.but(shape=open_shape(function, everywhere=True)) if is_open else value


def derived_from_opened(tensor: Tensor) -> Tensor:
    """Under `assume-dynamic`, what ops without a shape rule make of a parameter is as open as that is."""
    batch = dim_at(tensor.shape, 0)
    site = batch.origin if isinstance(batch, DynamicDim) else tensor.origin.site if tensor.origin else None
    if not (
        site and isinstance(site.node, ast.FunctionDef) and (tensor.kind == "dense" or not tensor.single)
    ):
        return tensor
    result = opened(tensor, site)
    return result if isinstance(result, Tensor) else tensor


def _annotation_text(function: Function, name: str) -> str:
    annotation = _annotation(function, name)
    return function.site.at(annotation).text if annotation else ""


def is_text(function: Function, name: str) -> bool:
    return _annotation_text(function, name) == "str"


def _shows_no_tensor(parent: ast.AST, name: ast.Name) -> bool:
    match parent:
        case ast.Attribute(attr=attribute):
            return attribute not in _TENSOR_ATTRIBUTES
        case ast.Subscript():
            return parent.slice is name or isinstance(parent.ctx, ast.Store) or _shows_mapping(parent, name)
        case ast.If(test) | ast.IfExp(test) | ast.Assert(test):
            return test is name
    return isinstance(parent, (ast.Slice, ast.BoolOp)) or _is_iterated(parent, name)


def _may_be_one_tensor(function: Function, name: str, resolve: Resolver) -> bool:
    annotation = _annotation_text(function, name)
    return (
        not (function.is_method and name in ("self", "cls"))
        and (annotation in ("", "Any") or bool(_TENSOR_ANNOTATION.search(annotation)))
        and assumed(function, name, resolve, is_first=True) is not UNKNOWN
        and not any(_shows_no_tensor(*use) for use in _uses(function, name))
    )


def may_be_one_tensor(function: Function, use: ast.Name, resolve: Resolver) -> bool:
    """Whether a name still holds a parameter here, and no use of that speaks against a tensor."""
    is_parameter = use.id in syntax.parameter_names(function.node)
    is_as_given = is_parameter and any(each is use for _, each in _uses(function, use.id))
    return is_as_given and _may_be_one_tensor(function, use.id, resolve)


def _may_be_key(parent: ast.AST) -> bool:
    """As in `state[device, dtype]`."""
    axes = syntax.elements(parent.slice) if isinstance(parent, ast.Subscript) else None
    return axes is not None and all(isinstance(axis, ast.Name) for axis in axes)


def _first_argument_of(parent: ast.AST, name: ast.Name, resolve: Resolver) -> str:
    return resolve(parent.func) if isinstance(parent, ast.Call) and parent.args[:1] == [name] else ""


def used_as_tensors(function: Function, resolve: Resolver) -> list[str]:
    """The parameters that are one tensor each, in a function that applies ops."""
    names = [name for name in syntax.parameter_names(function.node) if name not in ("self", "cls")]

    def is_shown(name: str) -> bool:
        uses = _uses(function, name)
        if any(_shows_array(*use, resolve) and not _may_be_key(use[0]) for use in uses):
            return True
        # In `x = x * 2`, what is later done with the result shows what the parameter was.
        later = (use for life in _lives(function.node).get(name, [])[1:2] for use in life)
        is_computed = any(isinstance(parent, ast.BinOp) for parent, _ in uses) and name == names[0]
        if is_computed and any(_shows_array(*use, resolve) for use in later):
            return True
        callees = [callee for use in uses if (callee := _first_argument_of(*use, resolve))]
        rules = [op.shape for op in map(tf_ops.op_named, callees) if op]
        # Many ops take a Python number too, which is what a later parameter often is.
        if name != names[0]:
            rules = [rule for rule in rules if rule not in _SHAPES_FROM_NUMBERS]
        annotation = _annotation_text(function, name)
        is_converted = annotation.endswith("TensorLike") and callees == ["tf.convert_to_tensor"]
        is_annotated = is_converted or _ONE_TENSOR_ANNOTATION.fullmatch(annotation)
        return bool(is_annotated) or any(rule not in _SHAPES_FROM_LISTS for rule in rules)

    return [name for name in names if is_shown(name) and _may_be_one_tensor(function, name, resolve)]


def used_as_arrays(function: Function, resolve: Resolver) -> list[str]:
    """The parameters that NumPy reduces or rearranges. An entry point makes a tensor of an array too."""
    return [
        name
        for name in syntax.parameter_names(function.node)
        if any(_first_argument_of(*use, resolve) in _OF_DATA for use in _uses(function, name))
        and _may_be_one_tensor(function, name, resolve)
    ]


def _model_inputs(function: Function, resolve: Resolver) -> set[ast.expr]:
    """The `x` of `y = self.net(x)`, where something shows that `y` is a tensor."""
    found = set()
    for statement in (
        () if isinstance(function.node, ast.Lambda) else syntax.own_statements(function.node.body)
    ):
        match statement:
            case ast.Assign([ast.Name(result)], ast.Call(callee, [given, *_])) if _is_given(function, callee):
                lives = _lives(function.node)[result]
                uses = next((life for life in lives if life and life[0][1].lineno > statement.lineno), [])
                ops = (tf_ops.op_named(_first_argument_of(*use, resolve)) for use in uses)
                if any(op and op.shape not in (*_SHAPES_FROM_LISTS, None) for op in ops):
                    found.add(given)
    return found


def _is_given(function: Function, callee: ast.expr) -> bool:
    """Whether it is a parameter, or what an object holds in place of a method."""
    match callee:
        case ast.Attribute(ast.Name("self"), name):
            return function.owner is not None and name not in function.owner.names
    return syntax.dotted(callee) in syntax.parameter_names(function.node)


def used_as_nests(function: Function, resolve: Resolver) -> list[str]:
    """The parameters that are flattened, as a structure of tensors is, or handed to a model."""
    inputs = _model_inputs(function, resolve)
    return [
        name
        for name in syntax.parameter_names(function.node)
        if not _SPEC.search(name)
        and any(
            use[1] in inputs or _first_argument_of(*use, resolve) in _FLATTEN for use in _uses(function, name)
        )
        and assumed(function, name, resolve, is_first=True) is not UNKNOWN
    ]


def guessed_from_use(function: Function) -> Origin:
    return Origin(f"a parameter that `{function.name}` uses as a tensor", function.site, is_guess=True)
