"""Python's built-in functions, and AutoGraph's versions of them."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import promotion, syntax
from tf_graphlint.analysis.arguments import Arguments, Operand
from tf_graphlint.analysis.facts import Condition, Draw
from tf_graphlint.analysis.frame import FUNCTIONS, Invocation
from tf_graphlint.analysis.lattice import element_of, join, join_all
from tf_graphlint.analysis.objects import (
    Class,
    Dataset,
    Descriptor,
    Holder,
    Instance,
    Mapping,
    Sequence,
    Super,
)
from tf_graphlint.analysis.python import literals, operators, state, type_tests
from tf_graphlint.analysis.python.iteration import iterate
from tf_graphlint.analysis.python.nests import settled
from tf_graphlint.analysis.structures import (
    definite,
    integer,
    items_of,
    leaves,
    python_type,
    symbolic,
    tuple_of,
)
from tf_graphlint.analysis.tensors import as_eager, computed, stand_in
from tf_graphlint.analysis.values import (
    BOOL,
    INT,
    NONE,
    TEXT,
    UNKNOWN,
    Array,
    Const,
    External,
    Host,
    KindGuard,
    Open,
    OpenDim,
    Shape,
    Tensor,
    Value,
)
from tf_graphlint.knowledge.dtypes import number_dtype
from tf_graphlint.knowledge.names import last_part

_LONGEST_RANGE = 12


def _builtins(names: str) -> list[str]:
    return [f"builtins.{name}" for name in names.split()]


def _answer(decided: bool | None) -> Value:
    return BOOL if decided is None else Const(decided)


def _one_tensor(call: Invocation, value: Value) -> Tensor | None:
    tensor = symbolic(definite(value), call.context)
    return tensor if tensor and tensor.single and isinstance(definite(value), Tensor) else None


def _items(call: Invocation, position: int = 0) -> Sequence:
    operand = call.arguments.operand(position) or Operand(
        Sequence("list", []) if not call.arguments.more else UNKNOWN
    )
    return iterate(call.frame, operand, last_part(call.name))


@FUNCTIONS.on("builtins.len")
def _len(call: Invocation) -> Value:
    call.arguments = Arguments([settled(call.frame, operand) for operand in call.arguments])
    value = definite(call.arguments.first)
    if (items := items_of(value)) is not None:
        return Const(len(items))
    if isinstance(value, Instance):
        context = call.context.without_autograph("Python calls `__len__`, and AutoGraph does not follow")
        length = call.call(call.frame.attribute(value, "__len__", call.site), Arguments(), context)
        return length if _one_tensor(call, length) else INT
    tensor = _one_tensor(call, value)
    dims = value.shape if isinstance(value, (Tensor, Array)) else None
    first = dims[0] if isinstance(dims, tuple) and dims else None
    if tensor and tensor.standin and tensor.dtype == "string":
        return stand_in(call.at, "int", [tensor], "int32", latent=True)
    if isinstance(first, int):
        return Const(first)
    if tensor and (call.context.converted is False or tensor.kind == "keras"):
        return stand_in(call.at, "int", [tensor], "int32", latent=True)
    if tensor:
        if not isinstance(first, Open) or tensor.standin or not call.context.converted:
            return UNKNOWN
        return computed(call.at, [tensor], "int32", ()).but(from_len=call.site)
    return INT


@FUNCTIONS.on(*_builtins("int float round"))
def _number(call: Invocation) -> Value:
    name, value = last_part(call.name), definite(call.arguments.first)
    kind = name if name != "round" else "int" if len(call.arguments.positional) == 1 else "float"
    tensor = _one_tensor(call, value)
    if isinstance(value, OpenDim):
        return stand_in(call.at, kind, [value], "int32" if kind == "int" else "float32", latent=True)
    if tensor is None:
        if isinstance(value, Const) and type(value.value) is int and name != "round":
            return value if name == "int" else Const(float(value.value))
        is_converted = call.context.converted is not False and call.context.traced and not python_type(value)
        return (
            UNKNOWN
            if is_converted and not isinstance(value, Array)
            else Host(kind, getattr(value, "varies", None) if isinstance(value, Host) else None)
        )
    if name == "round":
        return (
            computed(call.at, [tensor], tensor.dtype, tensor.shape)
            if call.unit.platform.rounds_tensors and not tensor.standin
            else stand_in(call.at, kind, [tensor], number_dtype(kind, tensor.dtype))
        )
    if call.context.converted is not False and not tensor.standin:
        return computed(call.at, [tensor], f"{kind}32", tensor.shape)
    if kind == "int" and tensor.folds and call.unit.platform.folds_indices:
        return INT
    return stand_in(
        call.at, kind, [tensor], f"{kind}32" if call.context.converted else number_dtype(kind, tensor.dtype)
    )


@FUNCTIONS.on("builtins.bool")
def _bool(call: Invocation) -> Value:
    operand = call.arguments.operand(0)
    if operand and (tensor := _one_tensor(call, operand.value)):
        call.frame.record(Condition(call.at, operand, "bool"))
        return stand_in(call.at, "bool", [tensor])
    return _answer(type_tests.truth(call.arguments.first))


@FUNCTIONS.on(*_builtins("str format"))
def _text(call: Invocation) -> Value:
    is_number = call.name == "builtins.format" and len(call.arguments.positional) > 1
    return literals.formatted(
        call.frame, call.site, [(operand, is_number) for operand in call.arguments.positional[:1]]
    )


@FUNCTIONS.on(*_builtins("abs pow"))
def _arithmetic(call: Invocation) -> Value:
    operands = call.arguments.positional
    if len(operands) == 2:
        return operators.binary(call.frame, call.site, ast.Pow, *operands)
    value = definite(call.arguments.first)
    return (
        value
        if isinstance(value, (Tensor, Array))
        else Host(python_type(value) or "")
        if python_type(value)
        else UNKNOWN
    )


def _compare_keys(call: Invocation, item: Value) -> None:
    key = call.arguments.keywords["key"]
    context = call.context.without_autograph(
        f"`{last_part(call.name)}` calls it, and AutoGraph does not follow"
    )
    if tensor := _one_tensor(call, call.call(key.value, Arguments.of(item), context)):
        call.frame.record(Condition(call.at, Operand(tensor), last_part(call.name)))


@FUNCTIONS.on(*_builtins("min max"))
def _extreme(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments.positional]
    if len(values) == 1:
        sequence = _items(call)
        values = sequence.items or [element_of(sequence) or UNKNOWN]
    compares = "key" not in call.arguments.keywords
    if not compares and len(values) > 1:
        _compare_keys(call, join_all(values))
    tensors = [tensor for value in values if (tensor := _one_tensor(call, value))]
    if compares and (tensors or any(isinstance(value, OpenDim) for value in values)):
        given = call.arguments.positional
        element = promotion.of_extreme(
            given if len(given) > 1 else [Operand(value) for value in values]
        ).element
        if all(tensor.standin for tensor in tensors):
            is_number = all(promotion.element_of(Operand(value)).number for value in values)
            kind = "array" if not is_number else "float" if element.is_floating else "int"
            return element.on(stand_in(call.at, kind, values, None, ()))
        return element.on(computed(call.at, tensors, None, ()))
    return join(join_all(values), INT) if all(python_type(value) == "int" for value in values) else UNKNOWN


@FUNCTIONS.on("builtins.sum")
def _sum(call: Invocation) -> Value:
    element = definite(element_of(_items(call)) or UNKNOWN)
    if isinstance(element, Tensor):
        if element.standin and element.dtype == "bool":
            return element.but(dtype="int64")
        return element if element.standin else computed(call.at, [element], element.dtype, element.shape)
    return Host(python_type(element) or "") if python_type(element) in ("int", "float") else UNKNOWN


@FUNCTIONS.on(*_builtins("any all"))
def _quantifier(call: Invocation) -> Value:
    sequence, decisive = _items(call), call.name == "builtins.any"
    operand = call.arguments.operand(0)
    tensor = _one_tensor(call, element_of(sequence) or UNKNOWN)
    if operand and tensor:
        if isinstance(operand.value, Sequence):
            call.frame.record(Condition(call.at, Operand(tensor, operand.site), last_part(call.name)))
        return stand_in(call.at, "bool", [tensor])
    return type_tests.answer_for_all(sequence, decisive=decisive)


@FUNCTIONS.on("builtins.range")
def _range(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments]
    tensors = [tensor for value in values if (tensor := _one_tensor(call, value))]
    if tensors and call.context.converted:
        counter = computed(call.at, tensors, "int32", (None,))
        return (
            counter
            if not all(t.standin for t in tensors)
            else stand_in(call.at, "list", tensors, "int32", (None,))
        )
    numbers = [number for value in values if (number := integer(value)) is not None]
    if len(numbers) < len(values) or not 0 < len(numbers) < 4 or numbers[2:] == [0]:
        is_unsure = (
            call.context.traced
            and call.context.converted is not False
            and any(not python_type(v) for v in values)
        )
        return Sequence("range", None, UNKNOWN if is_unsure else INT)
    span = range(*numbers)
    if len(span) > _LONGEST_RANGE:
        return Sequence("range", None, INT, length=len(span))
    return Sequence("range", [Const(number) for number in span])


@FUNCTIONS.on(*_builtins("list tuple set frozenset reversed sorted"))
def _collection(call: Invocation) -> Value:
    name, value = last_part(call.name), definite(call.arguments.first)
    if name == "sorted" and call.context.converted is not False and _one_tensor(call, value):
        return value
    sequence = _items(call)
    kind = {"frozenset": "set", "reversed": "iterator", "sorted": "list"}.get(name, name)
    if sequence.items is None or (sequence.items and name in ("set", "frozenset", "sorted")):
        length = sequence.length if kind != "set" else None
        head = sequence.head if name in ("list", "tuple") else None
        return Sequence(kind, None, element_of(sequence), length=length, head=head)
    return Sequence(kind, sequence.items[:: -1 if name == "reversed" else 1])


@FUNCTIONS.on("builtins.dict", "collections.OrderedDict")
def _dictionary(call: Invocation) -> Value:
    mapping = Mapping({}, UNKNOWN if call.arguments.more_keywords else None)
    if call.arguments.positional:
        literals.merge_into(mapping, call.arguments.first)
    mapping.entries |= {name: operand.value for name, operand in call.arguments.keywords.items()}
    return mapping


@FUNCTIONS.on("builtins.enumerate")
def _enumerate(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    if isinstance(value, Dataset) and call.context.traced:
        return Dataset(tuple_of(Tensor(dtype="int64", shape=()), value.element))
    sequence, start = _items(call), integer(call.arguments.get(1, "start") or Const(0))
    kind = sequence.kind if sequence.kind in ("range", "dataset") else "iterator"
    if sequence.items is None or start is None:
        return Sequence(kind, None, tuple_of(INT, element_of(sequence) or UNKNOWN), length=sequence.length)
    return Sequence(
        kind, [tuple_of(Const(number), item) for number, item in enumerate(sequence.items, start)]
    )


@FUNCTIONS.on("builtins.zip")
def _zip(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments.positional]
    if call.context.traced and values and all(isinstance(value, Dataset) for value in values):
        return Dataset(tuple_of(*(value.element for value in values if isinstance(value, Dataset))))
    sequences = [_items(call, position) for position in range(len(values))]
    if call.arguments.more:
        return Sequence("iterator", None, UNKNOWN)
    if all(sequence.items is not None for sequence in sequences):
        rows = zip(*(sequence.items or [] for sequence in sequences), strict=False)
        return Sequence("iterator", [tuple_of(*row) for row in rows])
    return Sequence("iterator", None, tuple_of(*(element_of(sequence) or UNKNOWN for sequence in sequences)))


@FUNCTIONS.on("builtins.map")
def _map(call: Invocation) -> Value:
    given = call.arguments.positional
    if any(isinstance(operand.value, Dataset) for operand in given) and call.context.traced:
        return UNKNOWN
    elements = [element_of(_items(call, position)) or UNKNOWN for position in range(1, len(given))]
    context = call.context.without_autograph("`map` calls it, and AutoGraph does not follow")
    return Sequence("iterator", None, call.call(call.arguments.first, Arguments.of(*elements), context))


@FUNCTIONS.on("builtins.iter")
def _iter(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    if isinstance(value, Dataset):
        return Instance(External("tf.data.Iterator"), call.site, "iterator", state={"element": value.element})
    return (
        Sequence("iterator", None, element_of(_items(call)))
        if isinstance(value, (Sequence, Array))
        else UNKNOWN
    )


@FUNCTIONS.on("builtins.next")
def _next(call: Invocation) -> Value:
    iterator = definite(call.arguments.first)
    if isinstance(iterator, Instance) and iterator.role == "iterator":
        element: Value = iterator.state["element"]
        return element if call.context.traced else as_eager(element)
    if not isinstance(iterator, Sequence):
        return UNKNOWN
    result = (element_of(iterator) if len(call.arguments.positional) == 1 else None) or UNKNOWN
    if state.outlives_trace(call.frame, iterator):
        call.frame.record(Draw(call.at, "iterator", call.name, call.arguments, result))
    return result


@FUNCTIONS.on("builtins.isinstance")
def _isinstance(call: Invocation) -> Value:
    return type_tests.answer_to_isinstance(call.arguments.first, call.arguments.get(1) or UNKNOWN)


@FUNCTIONS.on("builtins.hasattr")
def _hasattr(call: Invocation) -> Value:
    name = call.arguments.get(1) or UNKNOWN
    decided = type_tests.has_attribute(call.arguments.first, name)
    return KindGuard(tensor_if=False) if decided is None and name == Const("numpy") else _answer(decided)


@FUNCTIONS.on("builtins.getattr")
def _getattr(call: Invocation) -> Value:
    owner, name = call.arguments.first, call.arguments.constant(1, "", None)
    has_default = len(call.arguments.positional) > 2
    if not isinstance(name, str):
        return UNKNOWN
    exists = type_tests.has_attribute(owner, Const(name)) if has_default else True
    if exists is None:
        return UNKNOWN
    return call.frame.attribute(owner, name, call.site) if exists else call.arguments.positional[2].value


@FUNCTIONS.on("builtins.setattr")
def _setattr(call: Invocation) -> Value:
    owner, name = call.arguments.first, call.arguments.constant(1, "", None)
    if isinstance(owner, Holder) and isinstance(name, str):
        state.write(call.frame, owner, name, call.arguments.get(2) or UNKNOWN, call.site)
    return NONE


@FUNCTIONS.on("builtins.super")
def _super(call: Invocation) -> Value:
    function, given = call.frame.function, [operand.value for operand in call.arguments]
    if not given and function and function.owner and (parameters := syntax.parameter_names(function.node)):
        given = [function.owner, call.frame.scope.names.get(parameters[0], UNKNOWN)]
    return Super(given[0], given[1]) if len(given) == 2 and isinstance(given[0], Class) else UNKNOWN


@FUNCTIONS.on(*_builtins("property staticmethod classmethod"))
def _descriptor(call: Invocation) -> Value:
    return Descriptor(last_part(call.name), call.arguments.first)


@FUNCTIONS.on("builtins.type")
def _type(call: Invocation) -> Value:
    value = call.arguments.first
    return value.type if isinstance(value, Instance) and isinstance(value.type, Class) else UNKNOWN


@FUNCTIONS.on("builtins.print")
def _print(call: Invocation) -> Value:
    return NONE


@FUNCTIONS.on("builtins.repr")
def _repr(call: Invocation) -> Value:
    return TEXT


@FUNCTIONS.on("math.prod")
def _product(call: Invocation) -> Value:
    found = leaves(call.arguments.first)
    if any(isinstance(leaf, OpenDim) for leaf in found):
        return stand_in(call.at, "int", found, "int32")
    return INT if isinstance(call.arguments.first, Shape) else UNKNOWN
