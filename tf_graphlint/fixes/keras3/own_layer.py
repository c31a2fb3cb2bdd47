"""A layer of its own for what `keras.ops` cannot do. Unlike a `Lambda`, it loads again from a saved model."""

from __future__ import annotations

import ast
import builtins
import json
import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePath

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, DType, NoneDimValue, Tensor, Value
from tf_graphlint.analysis.values.queries import definite, leaves, python_type, tensor_kind
from tf_graphlint.fixes.api import NoFix, SiteFix
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of
from tf_graphlint.source import trees

_CLASS = """\
@{{keras}}.utils.register_keras_serializable({package})
class {name}({{keras}}.layers.Layer):
    def call(self, {parameters}):
        return {body}"""
# Keras gives these a meaning of its own in `call`.
_RESERVED = ("self", "training", "mask", "name", "args", "kwargs")
_LOOKED_INTO = (ast.List, ast.Tuple, ast.Subscript, ast.Slice, ast.BinOp, ast.UnaryOp, ast.Call)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


@dataclass
class _Body:
    """Code that moves into a layer. What it reads from around it becomes the parameters of `call`."""

    arguments: dict[str, Site] = field(default_factory=dict)

    def of_call(self, site: Site) -> str:
        assert isinstance(site.node, ast.Call)
        positional = [self.of_argument(site.at(node)) for node in site.node.args]
        keywords = [f"{k.arg}={self.of_argument(site.at(k.value), k.arg)}" for k in site.node.keywords]
        return f"{site.callee.text}({', '.join([*positional, *keywords])})"

    def of_argument(self, site: Site, keyword: str | None = None) -> str:
        if _is_fixed(site):
            return site.text
        if not _reads_shape(site) or not isinstance(site.node, _LOOKED_INTO):
            return self._parameter(site, keyword)
        # The shape of a Keras tensor has values only inside a layer.
        text, position = "", site.span.start
        for inner in sorted(map(site.at, _operands(site.node)), key=lambda each: each.span):
            text += site.source.text[position : inner.span.start] + self.of_argument(inner)
            position = inner.span.end
        return text + site.source.text[position : site.span.end]

    def of_template(self, new: Code) -> str:
        """As a template again, which has no parts."""
        text = ""
        for literal, name, style, _ in string.Formatter().parse(new.template):
            text += _escaped(literal)
            part = new.parts[int(name)] if name and name.isdecimal() else None
            if part is not None:
                inner = self.of_template(part) if isinstance(part, Code) else self._of_part(part)
                needs_brackets = not inner.isidentifier() and (style or _is_operator(part))
                text += f"({inner})" if needs_brackets else inner
            elif name:
                text += f"{{{name}}}"
        return text

    def _of_part(self, part: Site | str) -> str:
        return _escaped(part if isinstance(part, str) else self.of_argument(part))

    def _parameter(self, site: Site, keyword: str | None) -> str:
        for name, other in self.arguments.items():
            if other == site or (other.text == site.text and syntax.dotted(site.node)):
                return name
        wanted = (
            (keyword or id_of(site.node) or attr_of(site.node) or "other") if self.arguments else "inputs"
        )
        while wanted in (*self.arguments, *_RESERVED) or _is_import(site, wanted):
            wanted += "_"
        self.arguments[wanted] = site
        return wanted


def _is_operator(part: Part) -> bool:
    return isinstance(part, Site) and isinstance(part.node, ast.BinOp | ast.IfExp)


def _operands(node: ast.AST) -> list[ast.expr]:
    parts = (child.value if isinstance(child, ast.keyword) else child for child in trees.children(node))
    return [part for part in parts if isinstance(part, ast.expr)]


def _is_import(site: Site, name: str) -> bool:
    """Whether the name means one module at the site and at the top of the file."""
    scopes = (node for node in surroundings.ancestors_of(site) if isinstance(node, surroundings.FUNCTIONS))
    bindings = bound_in(site.source.tree).get(name)
    is_imported = all(isinstance(n, ast.alias) for n in bindings) if bindings else hasattr(builtins, name)
    return is_imported and not any(name in bound_in(scope) for scope in scopes)


def _is_fixed(site: Site) -> bool:
    """Whether it is made of literals and of what is imported, and so means the same anywhere."""
    nodes = list(ast.walk(site.node))
    if any(isinstance(node, ast.Call) for node in nodes):
        return False
    return all(_is_import(site, node.id) for node in nodes if isinstance(node, ast.Name))


def _reads_shape(site: Site) -> bool:
    calls = (node for node in ast.walk(site.node) if isinstance(node, ast.Call))
    return any((attr_of(call.func) or id_of(call.func)) == "shape" for call in calls)


def _word(call: Site) -> str:
    return attr_of(call.callee.node) or id_of(call.callee.node)


def _class_name(site: Site, *, may_share: bool) -> str:
    """Each fix stands alone, so the name follows from the file: two calls share it only for the same code."""
    calls = (site.at(node) for node in trees.walk(site.source.tree) if isinstance(node, ast.Call))
    alike = sorted((each for each in calls if _word(each) == _word(site)), key=lambda each: each.span)
    bodies = [_Body().of_call(each) for each in alike]
    position = bodies.index(_Body().of_call(site)) if may_share else alike.index(site)
    base = _word(site).title().replace("_", "") + "Layer"
    names = (base + str(number) * (number > 1) for number in count(position + 1, len(alike)))
    taken = {id_of(node) for node in trees.walk(site.source.tree)} | bound_in(site.source.tree).keys()
    return next(name for name in names if name not in taken)


def _written_before(site: Site, parameters: list[str], body: str) -> str | None:
    """The layer that an earlier fix wrote for the same code, if it is defined above the site."""
    method = ast.dump(ast.parse(f"def call(self, {', '.join(parameters)}): return ({body})").body[0])
    for node in site.source.tree.body:
        match node:
            case ast.ClassDef(name, [ast.Attribute(attr="Layer")], body=[only], decorator_list=[_]) if (
                ast.dump(only) == method and site.at(node).span.end < site.span.start
            ):
                return name
    return None


def is_from_shape(value: Value) -> bool:
    """Whether it holds a size that `tf.shape` gave."""
    tensors = (definite(leaf) for leaf in leaves(value))
    return any(isinstance(t, Tensor) and t.origin is not None and t.origin.is_shape for t in tensors)


def _is_saved(value: Value) -> bool:
    found = map(definite, leaves(value))
    return all(isinstance(leaf, Tensor | Array | DType) or python_type(leaf) for leaf in found)


def as_layer(call: Call, new: Code | None = None, shapes: Iterable[Call] = ()) -> SiteFix:
    """The call, or the code that replaces it, in a layer. `shapes` are the `tf.shape` in its arguments."""
    site, body = call.site, _Body()
    if not isinstance(site.node, ast.Call) or syntax.is_spread(site.node):
        raise NoFix("its arguments are not written out")
    if tensor_kind(call.result) in ("ragged", "sparse") or call.callee.endswith("strings.split"):
        raise NoFix("a tensor of Keras 3 lacks the methods of the ragged or sparse result")
    if new is None and not _is_fixed(site.callee):
        raise NoFix("the op is not imported at the top of the file")
    text = _escaped(body.of_call(site)) if new is None else body.of_template(new)
    values = {operand.site: operand.value for each in (call, *shapes) for operand in each.operands}
    given = {name: values.get(place, UNKNOWN) for name, place in body.arguments.items()}
    found = [definite(leaf) for value in given.values() for leaf in leaves(value)]
    if not given or any(tensor_kind(leaf) == "variable" for leaf in found):
        raise NoFix("a layer would not own the variable that the op takes")
    if any(is_from_shape(leaf) or isinstance(leaf, NoneDimValue) for leaf in found):
        raise NoFix("a size that is read outside the op has no value while the model is built")
    path = PurePath(site.source.path)
    written = _written_before(site, list(given), body.of_call(site)) if new is None else None
    name = written or _class_name(site, may_share=new is None)
    package = _escaped(json.dumps(f"{path.parent.name}.{path.stem}"))
    definition = _CLASS.format(name=name, package=package, parameters=", ".join(given), body=text)
    keywords = dict(body.arguments)
    first = next(iter(given))
    positional = [keywords.pop(first)] if all(map(tensor_kind, leaves(given[first]))) else []
    # A layer would cast floats by its policy, which the op did not.
    applied = call_of(f"{name}(autocast=False)", *positional, **keywords)
    caveats = [
        f"{body.arguments[parameter].quoted} is taken to be a tensor, or a value that Keras can save"
        for parameter, value in given.items()
        if not _is_saved(value)
    ]
    rewrite = Rewrite(site, applied, definition=None if written else Code(definition))
    return SiteFix((rewrite,), "compute it in a layer of its own", tuple(caveats))
