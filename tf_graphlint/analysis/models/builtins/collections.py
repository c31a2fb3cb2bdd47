"""The built-in functions that make, measure or go through collections, and AutoGraph's versions of them."""

from __future__ import annotations

from typing import get_args

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager, computed, pending_tensor
from tf_graphlint.analysis.facts import Condition, Construct, Draw, IteratingBuiltin
from tf_graphlint.analysis.python import literals, mutation
from tf_graphlint.analysis.python.iteration import iterate
from tf_graphlint.analysis.python.nests import settled
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    INT,
    NONE,
    UNKNOWN,
    Array,
    Const,
    DynamicDim,
    External,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Dataset, Instance, Mapping, Sequence, SequenceKind
from tf_graphlint.analysis.values.partial_shapes import dim_at
from tf_graphlint.analysis.values.queries import (
    definite,
    integer,
    items_of,
    one_tensor,
    python_type,
    sizes_in,
    tuple_of,
)
from tf_graphlint.knowledge.names import last_part

_LONGEST_RANGE = 12
_COLLECTIONS: dict[str, SequenceKind] = {
    "list": "list",
    "tuple": "tuple",
    "set": "set",
    "frozenset": "set",
    "reversed": "iterator",
    "sorted": "list",
}
CONSTRUCTS: dict[str, Construct] = {f"builtins.{name}": name for name in get_args(IteratingBuiltin)}


def items_given(call: Invocation, position: int = 0) -> Sequence:
    operand = call.arguments.operand(position) or Operand(
        Sequence("list", []) if not call.arguments.more else UNKNOWN
    )
    return iterate(call.frame, operand, CONSTRUCTS[call.name])


def note_sorting(call: Invocation, sequence: Sequence) -> None:
    """Python compares the items or their keys, and tuples by their first items."""
    if not call.context.traced or len(sequence.items or ()) < 2:
        return
    compared = element_of(sequence) or UNKNOWN
    if (key := call.arguments.get(None, "key") or NONE) != NONE:
        context = call.context.without_autograph("sorting calls it, and AutoGraph does not follow")
        compared = call.call(key, Arguments.of(compared), context)
    if isinstance(compared, Sequence) and compared.items:
        compared = compared.items[0]
    if tensor := one_tensor(compared, call.context):
        call.frame.record(Condition(call.at, Operand(tensor), "sorted"))


@FUNCTIONS.on("builtins.filter")
def _filter(call: Invocation) -> Value:
    given = definite(call.arguments.get(1) or UNKNOWN)
    if not (isinstance(given, Sequence) or one_tensor(given, call.context)):
        return UNKNOWN
    element = element_of(items_given(call, 1)) or UNKNOWN
    if call.arguments.first == NONE:
        # It is the usual way to drop None from a list, and asks each tensor for its truth.
        answers = (given.items if isinstance(given, Sequence) else None) or [element]
    else:
        context = call.context.without_autograph("`filter` calls it, and AutoGraph does not follow")
        answers = [call.call(call.arguments.first, Arguments.of(element), context)]
    tensor = next(filter(None, (one_tensor(answer, call.context) for answer in answers)), None)
    if tensor and isinstance(given, Sequence):
        call.frame.record(Condition(call.at, Operand(tensor), "filter"))
    return Sequence("iterator", None, UNKNOWN)


@FUNCTIONS.on("builtins.len")
def _len(call: Invocation) -> Value:
    call.arguments = Arguments([settled(call.frame, operand) for operand in call.arguments])
    value = definite(call.arguments.first)
    if (items := items_of(value)) is not None:
        return Const(len(items))
    if isinstance(value, Instance):
        context = call.context.without_autograph("Python calls `__len__`, and AutoGraph does not follow")
        length = call.call(call.frame.attribute(value, "__len__", call.site), Arguments(), context)
        return length if one_tensor(length, call.context) else INT
    tensor = one_tensor(value, call.context)
    dims = value.shape if isinstance(value, (Tensor, Array)) else None
    first = dim_at(dims, 0)
    if tensor and tensor.pending and tensor.dtype == "string":
        return pending_tensor(call.at, "int", [tensor], "int32", silenced=True)
    if isinstance(first, int):
        return Const(first)
    if tensor and tensor.origin and tensor.origin.is_shape and tensor.static_value and dims == (None,):
        # A rank is static unless it is known to be lost.
        return INT
    if tensor and (call.context.converted is False or tensor.kind == "keras"):
        return pending_tensor(call.at, "int", [tensor], "int32", silenced=True)
    if tensor:
        is_dynamic = isinstance(first, DynamicDim) and not first.is_assumed
        if not is_dynamic or tensor.pending or not call.context.converted:
            return UNKNOWN
        return computed(call.at, [tensor], "int32", ()).but(from_len=call.site, not_constant=None)
    return INT


@FUNCTIONS.on("builtins.range")
def _range(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments]
    tensors = [tensor for value in values if (tensor := one_tensor(value, call.context))]
    if tensors and call.context.converted:
        counter = computed(call.at, tensors, "int32", (None,))
        return (
            counter
            if not all(t.pending for t in tensors)
            else pending_tensor(call.at, "list", tensors, "int32", (None,))
        )
    numbers = [number for value in values if (number := integer(value)) is not None]
    if len(numbers) < len(values) or not 0 < len(numbers) < 4 or numbers[2:] == [0]:
        is_maybe_traced = (
            call.context.traced
            and call.context.converted is not False
            and any(not python_type(v) for v in values)
        )
        return Sequence("range", None, UNKNOWN if is_maybe_traced else INT)
    span = range(*numbers)
    if len(span) > _LONGEST_RANGE:
        return Sequence("range", None, INT, length=len(span))
    return Sequence("range", [Const(number) for number in span])


@FUNCTIONS.on(*(f"builtins.{name}" for name in _COLLECTIONS))
def _collection(call: Invocation) -> Value:
    name, value = last_part(call.name), definite(call.arguments.first)
    if name == "sorted" and call.context.converted is not False and one_tensor(value, call.context):
        return value
    sequence = items_given(call)
    kind = _COLLECTIONS[name]
    if name == "sorted":
        note_sorting(call, sequence)
    if sequence.items is None or (sequence.items and name in ("set", "frozenset", "sorted")):
        length = sequence.length if kind != "set" else None
        if sequence.of_shape and name in ("list", "tuple"):
            return sizes_in(sequence.of_shape, kind)
        head, later = (sequence.head, sequence.later) if name in ("list", "tuple") else (None, None)
        return Sequence(kind, None, element_of(sequence), length=length, head=head, later=later)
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
    sequence, start = items_given(call), integer(call.arguments.get(1, "start") or Const(0))
    kind = sequence.kind if sequence.kind in ("range", "dataset") else "iterator"
    if sequence.items is None or start is None:
        pair = tuple_of(INT, element_of(sequence) or UNKNOWN)
        head = sequence.head and tuple_of(INT if start is None else Const(start), sequence.head)
        return Sequence(kind, None, pair, length=sequence.length, head=head)
    return Sequence(
        kind, [tuple_of(Const(number), item) for number, item in enumerate(sequence.items, start)]
    )


@FUNCTIONS.on("builtins.zip")
def _zip(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments.positional]
    if call.context.traced and values and all(isinstance(value, Dataset) for value in values):
        return Dataset(tuple_of(*(value.element for value in values if isinstance(value, Dataset))))
    sequences = [items_given(call, position) for position in range(len(values))]
    if call.arguments.more:
        return Sequence("iterator", None, UNKNOWN)
    if all(sequence.items is not None for sequence in sequences):
        rows = zip(*(sequence.items or [] for sequence in sequences), strict=False)
        return Sequence("iterator", [tuple_of(*row) for row in rows])
    elements = [element_of(sequence) or UNKNOWN for sequence in sequences]
    firsts = [
        each.head or (each.items or [element])[0] for each, element in zip(sequences, elements, strict=True)
    ]
    head = tuple_of(*firsts) if any(sequence.head for sequence in sequences) else None
    return Sequence("iterator", None, tuple_of(*elements), head=head)


@FUNCTIONS.on("builtins.map")
def _map(call: Invocation) -> Value:
    given = call.arguments.positional
    if any(isinstance(operand.value, Dataset) for operand in given) and call.context.traced:
        return UNKNOWN
    elements = [element_of(items_given(call, position)) or UNKNOWN for position in range(1, len(given))]
    context = call.context.without_autograph("`map` calls it, and AutoGraph does not follow")
    return Sequence("iterator", None, call.call(call.arguments.first, Arguments.of(*elements), context))


@FUNCTIONS.on("builtins.iter")
def _iter(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    if isinstance(value, Dataset):
        return Instance(External("tf.data.Iterator"), call.site, "iterator", element=value.element)
    return (
        Sequence("iterator", None, element_of(items_given(call)))
        if isinstance(value, (Sequence, Array))
        else UNKNOWN
    )


@FUNCTIONS.on("builtins.next")
def _next(call: Invocation) -> Value:
    iterator = definite(call.arguments.first)
    if isinstance(iterator, Instance) and iterator.role == "iterator":
        return iterator.element if call.context.traced else as_eager(iterator.element)
    if not isinstance(iterator, Sequence):
        return UNKNOWN
    result = (element_of(iterator) if len(call.arguments.positional) == 1 else None) or UNKNOWN
    if mutation.outlives_trace(call.frame, iterator):
        call.frame.record(Draw(call.at, "iterator", call.name, call.arguments, result))
    return result
