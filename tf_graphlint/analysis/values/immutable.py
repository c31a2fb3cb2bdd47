"""What the analysis knows of a value that never changes. Mutable objects are in `objects`.

The classes are not frozen, because creating frozen ones is slow, but nothing assigns to their fields.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Loop
from tf_graphlint.analysis.values.fast_copy import copier
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.knowledge.tf_ops import TensorKind


class Value:
    __slots__ = ()


class Unknown(Value):
    __slots__ = ()


class ShapeGuard(Value):
    """The answer of `is_fully_defined()` where it could be either. False proves that the code is traced."""

    __slots__ = ()


@dataclass(slots=True, unsafe_hash=True)
class KindGuard(Value):
    """The answer to "tensor or array?" where it could be either. Host code on the array's side is fine."""

    tensor_if: bool


UNKNOWN = Unknown()
SKIPPED = Unknown()
"""Called in place of a function that is known, and not followed."""
SHAPE_GUARD = ShapeGuard()


class Const(Value):
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Const and type(other.value) is type(self.value) and other.value == self.value

    def __hash__(self) -> int:
        return hash(self.value)


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


@dataclass(slots=True, unsafe_hash=True)
class Host(Value):
    """A Python `int`, `float`, `bool`, `str` or `bytes` of which only the type is known."""

    type: HostKind
    varies: Loop | None = None
    """It differs from one pass of this loop to the next."""


INT, FLOAT, BOOL, TEXT = Host("int"), Host("float"), Host("bool"), Host("str")


@dataclass(slots=True, unsafe_hash=True)
class External(Value):
    """Something from outside the project, by its canonical name."""

    name: str
    keras: int | None = None
    """The generation of Keras, where the way it was imported or the target version settles that."""
    holds: Array | None = None
    """The array that NumPy makes of a picture. A method of the picture carries it too."""


@dataclass(slots=True, unsafe_hash=True)
class DType(Value):
    name: str | None
    is_text: bool = False
    """Whether it is the string that Keras 3 has in its place."""


@dataclass(slots=True, unsafe_hash=True)
class DynamicDim:
    """A dimension that is known to be None while tracing."""

    origin: Site | None = field(default=None, compare=False)
    from_decode: bool = field(default=False, compare=False)
    """Whether it comes from decoding an image, so that it really differs from one input to the next."""

    @property
    def is_assumed(self) -> bool:
        """Whether no code shows it, so that a fault of it has a premise.

        Its origin is then no op, but the function that takes it or the statement that feeds it to Keras.
        """
        return self.origin is not None and isinstance(self.origin.node, (ast.stmt, ast.Lambda))


@dataclass(slots=True, unsafe_hash=True)
class Unranked:
    """A rank that is known to be unknown while tracing."""

    origin: Site
    from_decode: bool = False
    assumed: Site | None = None
    """The function whose parameter has to have a dynamic dimension for that."""

    @property
    def dim(self) -> DynamicDim:
        """What the static shape gives for any axis."""
        return DynamicDim(self.assumed or self.origin, self.from_decode)


@dataclass(slots=True, unsafe_hash=True)
class PartialShape:
    """The ends of a shape whose rank the analysis does not know, as in `[None, ..., 3]`.

    Each end is as long as the lowest rank that is possible, so the two may overlap.
    """

    leading: Dims
    trailing: Dims
    between: DynamicDim | None = None
    """What each dimension is that lies in neither end."""


# In both, None means that the analysis does not know. Only what is known to be missing gets reported.
Dim = int | DynamicDim | None
Dims = tuple[Dim, ...]
StaticShape = Dims | PartialShape | Unranked | None


class Origin(NamedTuple):
    """Completes the sentence "`x` comes from …"."""

    text: str
    site: Site
    is_guess: bool = False
    """Whether the value is a parameter that no caller shows."""
    follows_fault: bool = False
    """Whether the value would be a tensor only if a condition that fails were converted."""
    is_shape: bool = False
    """Whether it is `tf.shape`, whose length is a rank."""
    was_python: bool = False
    """Whether AutoGraph made the tensor of what is a Python value when the code runs eagerly."""
    was_pending: bool = False
    """Whether it left a graph as a pending tensor, so that its dtype is what a fix would give."""


class Capture(NamedTuple):
    made: Site
    used: Site


class SameDTypeAs:
    """The dtype, whichever it is, of the tensor that a name held at one place."""

    __slots__ = ("site", "tensor")

    def __init__(self, site: Site, tensor: Tensor) -> None:
        self.site = site
        self.tensor = tensor

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SameDTypeAs)
            and other.tensor is self.tensor
            and other.site.text == self.site.text
        )

    def __hash__(self) -> int:
        return id(self.tensor)


@dataclass(slots=True, unsafe_hash=True)
class Tensor(Value):
    symbolic: bool = True
    dtype: str | None = None
    shape: StaticShape = None
    kind: TensorKind = "dense"
    static_value: bool = False
    """Whether its value may be known while tracing, which makes it a valid index from TensorFlow 2.16 on."""
    static_from_shapes: bool = False
    """Whether it is worked out from such tensors alone. It is no index, but gives a static size."""
    shape_values: StaticShape = None
    """The dimensions that a result of `tf.shape`, or a part of one, holds."""
    maybe_traced: bool = False
    """Taken to be eager, but made from values that a caller whom we do not see may be tracing."""
    in_graph: bool = False
    """Made in graph mode, where it counts as symbolic. Other code may fetch it with a session."""
    not_constant: Origin | None = None
    """The draw or the loop, in code that XLA compiles, that keeps XLA from working its value out."""
    keras: int | None = None
    pending: Pending | None = None
    varies: Loop | None = None
    """Its shape differs from one pass of this loop to the next."""
    leaked: Site | None = None
    """Where a trace left it behind."""
    from_len: Site | None = None
    """The `len` that AutoGraph turned into this tensor, where eager code gets an `int`."""
    floating: bool = False
    """Whether a dtype that is not known is at least known to be floating."""
    doubt: Basis | None = None
    """What has to be true for it to be a tensor, and not a Python value. No op's result has one."""
    captures: tuple[Capture, ...] = ()
    """The variables that a Keras tensor is computed from, outside any layer that could hold them."""
    longer_than: tuple[int, int] | None = field(default=None, compare=False)
    """An axis whose size is not known, and the size that a concatenation has made it exceed."""
    same_dtype_as: SameDTypeAs | None = field(default=None, compare=False)
    """Whose dtype it shares, within one function. If it is floating and that is not, it has float64."""
    origin: Origin | None = field(default=None, compare=False)

    def but(self, **changes: Any) -> Tensor:
        return _changed_tensor(self, changes)

    @property
    def single(self) -> bool:
        return self.kind not in ("nest", "assumed_nest")

    @property
    def rank(self) -> int | None:
        return len(self.shape) if isinstance(self.shape, tuple) else None


_changed_tensor = copier(Tensor)


@dataclass(slots=True, unsafe_hash=True)
class Array(Value):
    """A NumPy array or scalar."""

    dtype: str | None = None
    shape: StaticShape = None
    varies: Loop | None = None
    made_at: Site | None = field(default=None, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class NoneDimValue(Value):
    """The None that a static shape gives for a dynamic dimension."""

    read: Site
    """The `x.shape` or `x.get_shape()` that it came out of."""
    axis: int
    pending: Pending
    origin: Site | None = field(default=None, compare=False)
    from_decode: bool = field(default=False, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class Shape(Value):
    """A `TensorShape`, or the tuple that Keras 3 has in its place."""

    dims: StaticShape
    read: Site
    first_axis: int = 0
    """Where a slice of a shape starts in the whole."""
    pending: Pending | None = None
    eager: bool = False
    is_tuple: bool = False
    size: Tensor | None = None
    """What it gives in place of `None`, as `keras.ops.shape` does."""


@dataclass(slots=True, unsafe_hash=True)
class Union(Value):
    """One of several values. Which one may depend on what is unknown, so a fault must hold for all."""

    members: frozenset[Value]


@dataclass(slots=True, unsafe_hash=True)
class StaticOrDynamicShape(Value):
    """A shape, or a part of one, from code that returns the static shape if it can and else `tf.shape`.

    Both happen, so a fault of either is reported.
    """

    host: Value
    tensor: Tensor
    subject: str = ""
    """Whose shape it is: two with one subject are both static or both dynamic."""


@dataclass(slots=True, unsafe_hash=True)
class Slice(Value):
    lower: Value
    upper: Value
    step: Value


@dataclass(slots=True, unsafe_hash=True)
class Method(Value):
    """A method that a model implements, bound to its receiver."""

    receiver: Value
    name: str


@dataclass(slots=True, unsafe_hash=True)
class Bound(Value):
    """A function of the project, bound to an instance or a class."""

    function: Value
    receiver: Value


@dataclass(slots=True, unsafe_hash=True)
class Spec(Value):
    """A `TensorSpec`, a feature of `tf.io` or the like: the description of a tensor."""

    tensor: Tensor
