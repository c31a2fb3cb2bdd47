"""Host libraries, random generators and clocks."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed, pending_tensor
from tf_graphlint.analysis.facts import Draw
from tf_graphlint.analysis.models.host.numpy_dtypes import result_element
from tf_graphlint.analysis.python import mutation, subscripts
from tf_graphlint.analysis.shapes import tf_rules
from tf_graphlint.analysis.shapes.algebra import sizes_of
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    Const,
    DynamicDim,
    External,
    Host,
    NoneDimValue,
    StaticShape,
    Union,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Instance, Sequence
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import (
    concrete,
    definite,
    dtype_named,
    integer,
    leaves,
    python_type,
    shape_of,
    symbolic,
    tensor_kind,
)
from tf_graphlint.knowledge import dtypes, host_libraries, keras_api, random_and_clocks
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import last_part


def apply(call: Invocation) -> Value:
    name = call.name
    if name.startswith("scipy.stats.") and name.endswith(".rvs"):
        return _scipy_draw(call)
    kind = (
        keras_api.ARRAY_UTILITIES[name]
        if name in keras_api.ARRAY_UTILITIES
        else host_libraries.result_of(name)
    )
    found = [leaf for operand in call.arguments for leaf in leaves(operand.value)]
    tensors = [tensor for leaf in found if (tensor := symbolic(leaf, call.context))]
    element, shape = _described(call)
    if name == "keras.utils.to_categorical" and tensors and call.keras != 2:
        return computed(call.at, tensors, None, None)
    may_work = (
        bool(tensors)
        and name.startswith("math.")
        and all(tensor.static_value and tensor.dtype not in dtypes.FLOATS for tensor in tensors)
        and call.unit.platform.takes_static_value_as_int
    )
    if (tensors and not may_work) or (
        name.startswith("math.") and any(isinstance(leaf, NoneDimValue) for leaf in found)
    ):
        if name in ("os.path.split", "os.path.splitext"):
            return Sequence("tuple", [pending_tensor(call.at, "str", found)] * 2)
        result = pending_tensor(call.at, kind or "object", found, element.dtype, shape)
        return element.on(result) if name in host_libraries.RESULTS else result
    if kind is None:
        return External(f"{name}()", call.keras)
    if kind == "list":
        return Sequence("list", None, Host("str"))
    dtype = None if name == "keras.utils.to_categorical" and call.keras != 2 else element.dtype
    return Array(dtype, concrete(shape), made_at=call.site) if kind == "array" else Host(kind)


def _described(call: Invocation) -> tuple[Element, StaticShape]:
    """The type and shape of the results that later code is likely to depend on."""
    name, arguments = call.name, call.arguments
    shape = shape_of(arguments.first)
    if name in host_libraries.RESULTS:
        shape_rule, dtype_rule = host_libraries.RESULTS[name]
        reshaping = arguments.keywords.keys() & host_libraries.RESHAPING_KEYWORDS
        if name == "scipy.ndimage.rotate" and arguments.constant(3, "reshape", True) is False:
            shape_rule = "same"
        if reshaping and shape_rule != "leading_sizes":
            shape_rule = None
        element = result_element(None if "output" in reshaping else dtype_rule, arguments)
        return element, tf_rules.result_shape(shape_rule, arguments, call.site)
    if name == "keras.utils.pad_sequences":
        length = integer(arguments.get(1, "maxlen"))
        padded = (shape[0], length, *shape[2:]) if isinstance(shape, tuple) and len(shape) > 1 else None
        return Element(dtype_named(arguments.get(2, "dtype") or Const("int32"))), padded
    if name in ("cv2.imread", "cv2.imdecode"):
        flags = arguments.get(1, "flags") or External("cv2.IMREAD_COLOR")
        if flags in (External("cv2.IMREAD_COLOR"), Const(1)):
            return Element("uint8"), (DynamicDim(call.site), DynamicDim(call.site), 3)
        if flags in (External("cv2.IMREAD_GRAYSCALE"), Const(0)):
            return Element("uint8"), (DynamicDim(call.site), DynamicDim(call.site))
    return (Element("string"), (None,)) if host_libraries.result_of(name) == "list" else (Element(), None)


@FUNCTIONS.on("keras.backend.epsilon", "keras.config.epsilon")
def _epsilon(call: Invocation) -> Value:
    return Host("float")


@FUNCTIONS.on(*random_and_clocks.GENERATORS)
def _generator(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "generator", made_with=call.arguments)


@METHODS.on("generator")
def _generator_method(call: Invocation, generator: Instance, method: str) -> Value:
    name = f"{generator.library_class}().{method}"
    if not random_and_clocks.draw_named(name):
        return UNKNOWN
    is_seeded = generator.made_with is not None and generator.made_with.get(0, "seed", "x") not in (
        None,
        NONE,
    )
    # A generator that is seeded anew on each call gives the same numbers eagerly too.
    return draw(call, name, repeats=is_seeded and not mutation.outlives_trace(call.frame, generator))


@FUNCTIONS.on(*random_and_clocks.SEEDERS)
def _seed(call: Invocation) -> Value:
    if call.context.trace and call.arguments.get(0, "seed", "a") not in (None, NONE):
        call.context.trace.reseeded = True
        call.unit.calls.note_trace_change()
    return NONE


def _drawn_shape(call: Invocation, name: str) -> StaticShape:
    function, arguments = last_part(name), call.arguments
    if name.startswith("random."):
        return ()
    if function in ("rand", "randn"):
        return tuple(integer(operand.value) for operand in arguments.positional)
    position = random_and_clocks.SIZE_POSITION.get(function, 2)
    size = arguments.get(position, "size")
    return (
        None
        if function in random_and_clocks.VECTOR_DRAWS
        else ()
        if size is None
        else sizes_of(size, call.site)
    )


def _picked(call: Invocation, name: str, options: Value, option: Value, found: list[Value]) -> Value | None:
    """A choice among arrays, from an array, or among numbers of two types."""
    size = _drawn_shape(call, name)
    if isinstance(options, Array):
        rest = options.shape[1:] if isinstance(options.shape, tuple) else None
        shape = rest if name.startswith("random.") else size
        return pending_tensor(call.at, "array", found, options.dtype, shape, silenced=True)
    result = subscripts.picked(call.at, option, found, silenced=True)
    return result if size == () and tensor_kind(result) == "dense" else None


def draw(call: Invocation, name: str, *, repeats: bool = False) -> Value:
    function, trace = last_part(name), call.context.trace
    is_frozen = trace is not None and not (repeats or trace.reseeded)
    found = [leaf for operand in call.arguments for leaf in leaves(operand.value)]
    kind: HostKind | None = "int" if random_and_clocks.draws_integers(function) else "float"
    shape, result = _drawn_shape(call, name), None
    if function in random_and_clocks.PICKS:
        options = definite(call.arguments.first)
        option = (element_of(options) if isinstance(options, Sequence) else None) or UNKNOWN
        kind = "int" if python_type(options) == "int" else python_type(option)
        is_picked = isinstance(option, (Array, Sequence, Union)) or isinstance(options, Array)
        if is_frozen and function == "choice" and is_picked:
            result = _picked(call, name, options, option, found)
        if result is None and (function != "choice" or kind not in dtypes.IN_NUMPY):
            result = (
                NONE if function == "shuffle" else option if function == "choice" and shape == () else UNKNOWN
            )
            result = Sequence("list", None, option) if function in ("sample", "choices") else result
    # The op that fixes a frozen draw gives TensorFlow's own widths.
    dtype = (dtypes.IN_TENSORFLOW if is_frozen else dtypes.IN_NUMPY).get(kind or "")
    dtype = "float64" if function in ("beta", "betavariate") else dtype
    if (asked := call.arguments.get(random_and_clocks.DTYPE_POSITION.get(function), "dtype")) not in (
        None,
        NONE,
    ):
        dtype, kind = dtype_named(asked), "array"
    kind = kind or "object" if shape == () else "array"
    if result is None and (is_frozen or any(symbolic(leaf, call.context) for leaf in found)):
        result = pending_tensor(call.at, kind, found, dtype, shape, silenced=True)
    result = result or (Array(dtype, concrete(shape)) if kind == "array" else Host(kind))
    if is_frozen:
        call.frame.record(Draw(call.at, "random", name, call.arguments, result))
    return result


def _scipy_draw(call: Invocation) -> Value:
    trace, generator = call.context.trace, call.arguments.get(None, "random_state") or NONE
    advances = generator == NONE or (
        isinstance(generator, Instance) and mutation.outlives_trace(call.frame, generator)
    )
    if trace is None or trace.reseeded or not advances:
        return UNKNOWN
    result = pending_tensor(call.at, "array", [operand.value for operand in call.arguments], silenced=True)
    call.frame.record(Draw(call.at, "random", call.name, call.arguments, result))
    return result


@FUNCTIONS.on(*random_and_clocks.CLOCKS)
def _clock(call: Invocation) -> Value:
    kind = random_and_clocks.CLOCKS[call.name]
    if not call.context.traced:
        return UNKNOWN if kind == "object" else Host(kind)
    result = pending_tensor(call.at, kind, [], silenced=True)
    call.frame.record(Draw(call.at, "clock", call.name, call.arguments, result))
    return result
