"""A value of the analysis in words, to complete the sentence "`x` is …"."""

from __future__ import annotations

from tf_graphlint.analysis.values.immutable import (
    Array,
    Const,
    Dim,
    DType,
    DynamicDim,
    External,
    Host,
    Method,
    NoneDimValue,
    PartialShape,
    Shape,
    ShapeGuard,
    Slice,
    Spec,
    StaticOrDynamicShape,
    StaticShape,
    Tensor,
    Union,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.objects import (
    Class,
    Dataset,
    Instance,
    Mapping,
    Module,
    Sequence,
    Wrapper,
    function_in,
)
from tf_graphlint.analysis.values.queries import INT_OR_NONE

NOT_KNOWN = "not known"
_MOST_ITEMS = 4
_DEEPEST = 2
_LONGEST_CONSTANT = 40


def describe(value: Value, depth: int = 0) -> str:
    match value:
        case Tensor():
            return _tensor(value)
        case Array():
            return f"a NumPy array{_typed(value.dtype)}{_of_shape(value.shape, value.dtype)}"
        case Const():
            return f"`{_constant(value.value)}`"
        case Host():
            return f"a Python `{value.type}`"
        case NoneDimValue():
            return f"`None` while tracing, as axis {value.axis} of {value.read.quoted} is dynamic"
        case Shape():
            return _static_shape(value.dims)
        case StaticOrDynamicShape():
            return f"{describe(value.host, depth)} if the shape is static, else {_tensor(value.tensor)}"
        case Union():
            return _union(value, depth)
        case Sequence():
            return _sequence(value, depth)
        case Mapping():
            return _mapping(value, depth)
        case Dataset():
            element = describe(value.element, depth + 1)
            return "a dataset" if element == NOT_KNOWN else f"a dataset whose element is traced as {element}"
        case Spec():
            return f"the description of {_tensor(value.tensor)}"
        case DType():
            return f"the dtype `{value.name}`" if value.name else "a dtype"
    return _named(value)


def is_code(value: Value) -> bool:
    """Whether it is a module, a class or a function, of which the source says as much as the analysis."""
    is_library_name = isinstance(value, External) and "(" not in value.name
    return is_library_name or isinstance(value, Module | Class | Method) or function_in(value) is not None


def _named(value: Value) -> str:
    if function := function_in(value):
        return f"the function `{function.name}`{', wrapped' if isinstance(value, Wrapper) else ''}"
    match value:
        case Instance():
            name = value.type.name
            return f"an instance of `{name}`{f', under Keras {value.keras}' if value.keras else ''}"
        case Class():
            return f"the class `{value.name}`"
        case External():
            name = value.name.removeprefix("builtins.")
            return f"the result of `{name.removesuffix('()')}`" if name.endswith("()") else f"`{name}`"
        case Module():
            return "a module"
        case Method():
            return f"the method `{value.name}`"
        case Slice():
            return "a slice"
        case ShapeGuard():
            return "a Python `bool`"
    return NOT_KNOWN


def _tensor(tensor: Tensor) -> str:
    if tensor.leaked:
        return "a symbolic tensor that outlived its trace"
    mode = "symbolic" if tensor.symbolic else "eager"
    if not tensor.single:
        return _with_article(f"{mode} tensor, or a structure of them")
    noun = {
        "dense": f"{mode} tensor",
        "variable": "variable",
        "keras": "Keras tensor",
    }.get(tensor.kind, f"{mode} {tensor.kind} tensor")
    text = _with_article(noun) + _typed(tensor.dtype) + _of_shape(tensor.shape, tensor.dtype)
    if tensor.pending and not tensor.pending.silenced:
        return f"{text}, once {min(site.callee.quoted for site in tensor.pending.sites)} is fixed"
    return text


def _typed(dtype: str | None) -> str:
    return f" of `{dtype}`" if dtype else ""


def _of_shape(shape: StaticShape, dtype: str | None) -> str:
    if shape is None:
        return ""
    text = "unknown rank" if isinstance(shape, Unranked) else f"shape `{_dims(shape)}`"
    return f" and {text}" if dtype else f" of {text}"


def _static_shape(dims: StaticShape) -> str:
    if isinstance(dims, tuple | PartialShape):
        return f"the static shape `{_dims(dims)}`"
    return "a static shape of unknown rank" if dims else "a static shape"


def _dims(dims: tuple[Dim, ...] | PartialShape) -> str:
    """`None` is what TensorFlow has while tracing, and `?` is what the analysis could not work out."""
    if isinstance(dims, PartialShape):
        start, end = (_dims(part).strip("(,)") for part in (dims.leading, dims.trailing))
        return f"({', '.join(filter(None, (start.rstrip('?, '), '...', end.lstrip('?, '))))})"
    words = ["None" if isinstance(dim, DynamicDim) else "?" if dim is None else str(dim) for dim in dims]
    return f"({', '.join(words)}{',' * (len(words) == 1)})"


def _constant(value: object) -> str:
    # Python refuses to print an integer of thousands of digits.
    text = hex(value) if isinstance(value, int) and value.bit_length() > 1000 else repr(value)
    text = text.replace("`", "\\x60")
    return text if len(text) <= _LONGEST_CONSTANT else f"{text[: _LONGEST_CONSTANT - 3]}..."


def _union(union: Union, depth: int) -> str:
    if union == INT_OR_NONE:
        return "a Python `int` or `None`"
    members = sorted({describe(member, depth + 1) for member in union.members})
    return NOT_KNOWN if NOT_KNOWN in members else " or ".join(members)


def _sequence(sequence: Sequence, depth: int) -> str:
    noun = _with_article(sequence.kind)
    if sequence.items is None:
        element = (
            describe(sequence.element, depth + 1) if sequence.element and depth < _DEEPEST else NOT_KNOWN
        )
        return noun if element == NOT_KNOWN else f"{noun} in which each item is {element}"
    if not sequence.items:
        return f"an empty {sequence.kind}"
    if depth >= _DEEPEST:
        return f"{noun} of length {len(sequence.items)}"
    shown = [describe(item, depth + 1) for item in sequence.items[:_MOST_ITEMS]]
    return f"{noun} of [{_listed(shown, len(sequence.items))}]"


def _mapping(mapping: Mapping, depth: int) -> str:
    if not mapping.entries and mapping.rest is None:
        return "an empty dictionary"
    if depth >= _DEEPEST or not mapping.entries:
        return "a dictionary"
    entries = list(mapping.entries.items())[:_MOST_ITEMS]
    shown = [f"`{_constant(key)}`: {describe(item, depth + 1)}" for key, item in entries]
    return f"a dictionary of {{{_listed(shown, len(mapping.entries))}{'; ...' if mapping.rest else ''}}}"


def _listed(shown: list[str], count: int) -> str:
    return "; ".join([*shown, f"{count - len(shown)} more"] if count > len(shown) else shown)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
