"""Other ways to spell a program. Each changes the text of one file, wherever it can."""

import ast

import libcst as cst
import libcst.matchers as m

# The parameters in their order, where a call may give them by keyword.
_PARAMETERS = {
    "tf.reshape": "tensor shape",
    "tf.cast": "x dtype",
    "tf.shape": "input",
    "tf.zeros": "shape dtype",
    "tf.ones": "shape dtype",
    "tf.fill": "dims value",
    "tf.tile": "input multiples",
    "tf.concat": "values axis",
    "tf.stack": "values axis",
    "tf.constant": "value dtype",
    "tf.convert_to_tensor": "value dtype",
    "tf.expand_dims": "input axis",
    "tf.squeeze": "input axis",
    "tf.one_hot": "indices depth",
    "tf.reduce_sum": "input_tensor axis",
    "tf.reduce_mean": "input_tensor axis",
    "tf.image.resize": "images size",
    "tf.io.decode_image": "contents channels",
    "tf.py_function": "func inp Tout",
    "tf.numpy_function": "func inp Tout",
    "tf.TensorArray": "dtype size",
    "tf.Variable": "initial_value",
    "tf.cond": "pred true_fn false_fn",
    "tf.while_loop": "cond body loop_vars",
    "np.clip": "a a_min a_max",
    "np.mean": "a axis",
    "np.stack": "arrays axis",
    "np.percentile": "a q",
    "np.pad": "array pad_width mode",
    "np.flip": "m axis",
    "np.rot90": "m k",
    "np.random.uniform": "low high size",
    "np.random.normal": "loc scale size",
    "np.random.randint": "low high size",
    "np.random.beta": "a b size",
    "random.uniform": "a b",
    "random.randint": "a b",
    "random.choice": "seq",
    "cv2.resize": "src dsize",
    "cv2.flip": "src flipCode",
    "cv2.imread": "filename flags",
}
_GIVE_TENSORS = (
    "tf.cast",
    "tf.convert_to_tensor",
    "tf.reshape",
    "tf.image.resize",
    "tf.stack",
    "tf.constant",
)
_NO_SPACE = cst.SimpleWhitespace("")


def _name_of(node):
    return cst.Module([]).code_for_node(node)


class _InFunctions(cst.CSTTransformer):
    """Knows whether it is in the body of a function, and which names belong to an outer scope."""

    def __init__(self, text):
        self.scopes = []
        declarations = (
            node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Global | ast.Nonlocal)
        )
        self.outer_names = {name for node in declarations for name in node.names}

    def on_visit(self, node):
        if isinstance(node, cst.FunctionDef | cst.ClassDef):
            self.scopes.append(node)
        return not isinstance(node, cst.FormattedString)

    def on_leave(self, original_node, updated_node):
        if isinstance(original_node, cst.FunctionDef | cst.ClassDef):
            self.scopes.pop()
        is_in_class = bool(self.scopes) and isinstance(self.scopes[-1], cst.ClassDef)
        return updated_node if is_in_class else self.changed(updated_node)

    @classmethod
    def apply(cls, text):
        return cst.parse_module(text).visit(cls(text)).code


class TypeHints(_InFunctions):
    def changed(self, node):
        match node:
            case cst.Assign([cst.AssignTarget(cst.Name() | cst.Attribute() as target)], value) if (
                _name_of(target) not in self.outer_names
            ):
                return cst.AnnAssign(target, cst.Annotation(cst.Name("object")), value)
        return node


class TrailingSemicolons(_InFunctions):
    def changed(self, node):
        if isinstance(node, cst.SimpleStatementLine):
            last = node.body[-1].with_changes(semicolon=cst.Semicolon())
            return node.with_changes(body=[*node.body[:-1], last])
        return node


class JoinedStatements(_InFunctions):
    def changed(self, node):
        if not isinstance(node, cst.IndentedBlock):
            return node
        body = []
        for line in node.body:
            if body and all(isinstance(each, cst.SimpleStatementLine) for each in (body[-1], line)):
                body[-1] = body[-1].with_changes(body=[*body[-1].body, *line.body])
            else:
                body.append(line)
        return node.with_changes(body=body)


class OneLineBlocks(_InFunctions):
    def changed(self, node):
        match node:
            case cst.IndentedBlock([cst.SimpleStatementLine(body)]):
                return cst.SimpleStatementSuite(body)
        return node


class RedundantBrackets(_InFunctions):
    def changed(self, node):
        for kinds, field in (
            (cst.Assign | cst.AugAssign | cst.Return | cst.Arg, "value"),
            (cst.If | cst.While | cst.IfExp | cst.Assert, "test"),
            (cst.For, "iter"),
        ):
            if isinstance(node, kinds) and (part := getattr(node, field)) and not part.lpar:
                bracketed = part.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
                return node.with_changes(**{field: bracketed})
        return node


class Keywords(_InFunctions):
    def changed(self, node):
        names = _PARAMETERS.get(_name_of(node.func), "").split() if isinstance(node, cst.Call) else []
        positional = [argument for argument in node.args if not argument.keyword] if names else []
        if not 0 < len(positional) <= len(names) or any(argument.star for argument in node.args):
            return node
        equal = cst.AssignEqual(_NO_SPACE, _NO_SPACE)
        named = [
            a.with_changes(keyword=cst.Name(n), equal=equal) for a, n in zip(positional, names, strict=False)
        ]
        return node.with_changes(args=[*named, *node.args[len(named) :]])


class NamedResults(_InFunctions):
    def changed(self, node):
        match node:
            case cst.SimpleStatementLine([cst.Return(cst.Call() | cst.BinaryOperation() as value)]):
                assignment = cst.Assign([cst.AssignTarget(cst.Name("outcome"))], value)
                last = cst.SimpleStatementLine([cst.Return(cst.Name("outcome"))])
                return cst.FlattenSentinel([node.with_changes(body=[assignment]), last])
        return node


class LaterSetShape(_InFunctions):
    def changed(self, node):
        match node:
            case cst.SimpleStatementLine(
                [cst.Assign([cst.AssignTarget(cst.Name(name))], cst.Call(function))]
            ) if _name_of(function) in _GIVE_TENSORS:
                return cst.FlattenSentinel([node, cst.parse_statement(f"{name}.set_shape(None)")])
        return node


class OtherAliases(_InFunctions):
    _NEW = (("tf", "flow"), ("np", "numerical"))

    def changed(self, node):
        if m.matches(node, m.Name("tf") | m.Name("np")):
            return node.with_changes(value=dict(self._NEW)[node.value])
        return node

    def on_leave(self, original_node, updated_node):
        return self.changed(updated_node)


# Each change keeps what the program does, so several are tried at once.
COMBINATIONS = (
    (LaterSetShape, NamedResults, Keywords, TypeHints, RedundantBrackets, TrailingSemicolons, OtherAliases),
    (TypeHints, JoinedStatements, OneLineBlocks),
)


def respelled(text, changes):
    for change in changes:
        text = change.apply(text)
    return text
