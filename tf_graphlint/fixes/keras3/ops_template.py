"""A template of TensorFlow's ops as one of `keras.ops`. It is loaded late, as LibCST takes long to import."""

from __future__ import annotations

import string

import libcst as cst
from libcst.helpers import get_full_name_for_node

from tf_graphlint.fixes.text.nodes import parsing
from tf_graphlint.fixes.text.templates import Code, Part
from tf_graphlint.knowledge import dtypes, keras_ops

_INDENT = "    "
_NO_SPACE = cst.SimpleWhitespace("")


def in_keras_ops(new: Code) -> Code:
    """What has no equal in `keras.ops` stays as it is."""
    flat = _Flat()
    text = flat.text_of(new)
    if expression := parsing.parse_expression(text, ""):
        text = parsing.code_of(cst.ensure_type(cst.Expr(expression).visit(_ToKeras()), cst.Expr).value)
    elif statements := parsing.parse_statements(text, "", _INDENT):
        text = parsing.module_of(statements, "", _INDENT).visit(_ToKeras()).code.strip("\n")
    return flat.code_of(text)


def _name_for(field: str) -> str:
    return f"__field_{field}__"


class _Flat:
    """A template with the templates among its parts as one piece of Python, in which a name is each field."""

    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._fields = {_name_for("keras"): "{keras}"}

    def text_of(self, new: Code) -> str:
        text = ""
        for literal, field, style, _ in string.Formatter().parse(new.template):
            text += literal
            if field is not None and field.isdecimal():
                text += self._part(new.parts[int(field)], style or "", is_attached=text[-1:].isalnum())
            elif field is not None:
                self._fields[_name_for(field)] = f"{{{field}}}"
                text += _name_for(field)
        return text

    def _part(self, part: Part, style: str, *, is_attached: bool) -> str:
        if isinstance(part, str) and not style:
            return part
        if isinstance(part, Code):
            # Several arguments, or a subscript, mean something only in their place.
            node = parsing.parse_expression(_Flat().text_of(part), "")
            is_piece = is_attached or node is None or (isinstance(node, cst.Tuple) and not node.lpar)
            if is_piece and not style and "\n" not in part.template:
                return self.text_of(part)
            part = in_keras_ops(part)
        name = _name_for(str(len(self._parts)))
        self._fields[name] = f"{{{len(self._parts)}{':' * bool(style)}{style}}}"
        self._parts.append(part)
        return name

    def code_of(self, text: str) -> Code:
        template = text.replace("{", "{{").replace("}", "}}")
        for name, field in self._fields.items():
            template = template.replace(name, field)
        return Code(template, tuple(self._parts))


def _member(node: cst.BaseExpression, module: str) -> str:
    """The `math.log` of `{tf}.math.log`, or "" for anything else."""
    owner = node
    while isinstance(owner, cst.Attribute):
        owner = owner.value
    is_member = isinstance(owner, cst.Name) and owner.value == _name_for(module)
    return (get_full_name_for_node(node) or "").partition(".")[2] if is_member else ""


def _op(name: str) -> cst.BaseExpression:
    return cst.parse_expression(f"{_name_for('keras')}.ops.{name}")


def _keyword(name: str, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(name), cst.AssignEqual(_NO_SPACE, _NO_SPACE))


class _ToKeras(cst.CSTTransformer):
    def leave_Attribute(
        self, original_node: cst.Attribute, updated_node: cst.Attribute
    ) -> cst.BaseExpression:
        name = _member(updated_node, "tf")
        if name == "newaxis":
            return cst.Name("None")
        return cst.SimpleString(f'"{name}"') if name in dtypes.ALL else updated_node

    def leave_Subscript(
        self, original_node: cst.Subscript, updated_node: cst.Subscript
    ) -> cst.BaseExpression:
        """The shape of Keras is a tuple, so only one size of it is the same."""
        match updated_node:
            case cst.Subscript(cst.Call(args=[_]) as call, [cst.SubscriptElement(cst.Index())]) if (
                _member(call.func, "tf") == "shape"
            ):
                return updated_node.with_changes(value=call.with_changes(func=_op("shape")))
        return updated_node

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        function, arguments = updated_node.func, updated_node.args
        if isinstance(function, cst.Name) and function.value == _name_for("_to_float"):
            dtype = cst.Arg(cst.SimpleString('"float32"'))
            return updated_node.with_changes(func=_op("cast"), args=[*arguments, dtype])
        if (name := _member(function, "tnp")) in keras_ops.LIKE_NUMPY:
            return updated_node.with_changes(func=_op(name))
        equal = keras_ops.EQUAL.get(f"tf.{_member(function, 'tf')}")
        if equal is None or any(argument.star for argument in arguments):
            return updated_node
        call = equal.call(
            [argument.value for argument in arguments if not argument.keyword],
            {argument.keyword.value: argument.value for argument in arguments if argument.keyword},
        )
        if call is None:
            return updated_node
        keywords = call.keywords | {name: cst.parse_expression(text) for name, text in call.defaults.items()}
        given = [*map(cst.Arg, call.positional), *(_keyword(*entry) for entry in keywords.items())]
        return cst.Call(_op(equal.name), given, lpar=updated_node.lpar, rpar=updated_node.rpar)
