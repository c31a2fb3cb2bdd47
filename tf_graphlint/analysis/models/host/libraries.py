"""Host libraries, random generators and clocks."""

from __future__ import annotations

from dataclasses import replace

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.make_tensors import computed, pending_tensor, python_number
from tf_graphlint.analysis.facts import Draw
from tf_graphlint.analysis.models.host import numpy_arrays, pictures, results
from tf_graphlint.analysis.python import mutation, subscripts
from tf_graphlint.analysis.python.modules import member_of_library
from tf_graphlint.analysis.shapes.algebra import sizes_of
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    External,
    Host,
    NoneDimValue,
    StaticShape,
    Union,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Instance, Sequence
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
from tf_graphlint.knowledge import dtypes, host_functions, host_libraries, numerics, random_and_clocks
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.host_row import HostFunction
from tf_graphlint.knowledge.names import last_part

_CONVERSIONS = (".astype", ".to_numpy")


def apply(call: Invocation, function: External) -> Value:
    name, arguments = call.name, call.arguments
    if name.startswith("scipy.stats.") and name.endswith(".rvs"):
        return _scipy_draw(call)
    row = host_functions.described(name)
    if row.positional[:1] == ("self",):
        arguments = arguments.after(Operand(function.holds or UNKNOWN))
    found = [leaf for operand in arguments for leaf in leaves(operand.value)]
    tensors = [tensor for leaf in found if (tensor := symbolic(leaf, call.context))]
    if name == "keras.utils.to_categorical" and call.keras != 2:
        if tensors:
            return computed(call.at, tensors, None, None)
        row = replace(row, dtype=None, usual="float64")
    may_work = (
        bool(tensors)
        and name.startswith("math.")
        and all(tensor.static_value and tensor.dtype not in dtypes.FLOATS for tensor in tensors)
        and call.unit.platform.takes_static_value_as_int
    )
    if (tensors and not may_work) or (
        name.startswith("math.") and any(isinstance(leaf, NoneDimValue) for leaf in found)
    ):
        return _pending(call, row, arguments, found)
    if function.holds and last_part(name) == "thumbnail":
        return results.resize_in_place(call, function.holds, results.describe(row, arguments, call.site)[1])
    if name.endswith(_CONVERSIONS) and row.kind == "object" and not row.makes and call.context.bridge:
        return numpy_arrays.of_unknown_owner(call, last_part(name)) or UNKNOWN
    return results.on_host(call, name, row, arguments)


def _pending(call: Invocation, row: HostFunction, arguments: Arguments, found: list[Value]) -> Value:
    if call.name in ("os.path.split", "os.path.splitext"):
        return Sequence("tuple", [pending_tensor(call.at, "str", found)] * 2)
    if call.name in numerics.TO_INTEGER:
        return python_number(call.at, "int", definite(found[0]))
    if call.name in pictures.READERS:
        return pictures.read(call, arguments, found)
    if call.name == "cv2.threshold" and row.parts:
        parts = (replace(part, signature=row.signature) for part in row.parts)
        return Sequence("tuple", [_pending(call, part, arguments, found) for part in parts])
    library = host_libraries.library_named(call.name)
    # In a library of objects no op takes over, so one finding stands for all that follows from the call.
    is_followed = bool(library.returns or library.takes_text) if library else row.kind == "array"
    if row.kind == "object" or not is_followed:
        return pending_tensor(call.at, "object", found)
    if row.kind == "list":
        return pending_tensor(call.at, "list", found, "string", (None,))
    element, shape = results.describe(row, arguments, call.site)
    kind = "array" if row.shape == "score" else row.kind
    result = pending_tensor(call.at, kind, found, element.dtype, shape)
    return element.on(result) if row.dtype else result


@ATTRIBUTES.on(External)
def _member(frame: Frame, parent: External, name: str, site: Site) -> Value:
    member = member_of_library(frame.unit, parent, name)
    if "(" not in parent.name or type(member) is not External:
        return member
    row = host_functions.FUNCTIONS.get(member.name)
    if row and row.is_property:
        return results.on_host(frame.invocation(site), member.name, row, Arguments())
    return External(member.name, member.keras, parent.holds) if row else member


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
    if size is None and function not in (*random_and_clocks.PICKS, *random_and_clocks.VECTOR_DRAWS):
        # Without a size there is one draw for each element of the parameters.
        return next(
            (shape for value, _ in arguments if isinstance(shape := shape_of(value), tuple) and shape), ()
        )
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
    position = None if name.startswith("random.") else random_and_clocks.DTYPE_POSITION.get(function)
    if position and (asked := call.arguments.get(position, "dtype")) not in (None, NONE):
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
