"""Values with an identity: containers, functions, classes, instances, modules and datasets.

`created_at` is the clock's tick when the object was made. It tells what existed before a trace or a branch.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.immutable import UNKNOWN, Bound, External, Shape, Value
from tf_graphlint.knowledge.keras_api import KerasRole
from tf_graphlint.source import SourceFile

if TYPE_CHECKING:
    from tf_graphlint.analysis.values.arguments import Arguments


FactType = TypeVar("FactType")

SequenceKind = Literal["list", "tuple", "set", "range", "iterator", "dataset"]
DescriptorKind = Literal["property", "staticmethod", "classmethod"]
WrapperKind = Literal[
    "function",
    "do_not_convert",
    "custom_gradient",
    "recompute_grad",
    "batch_function",
    "gradient",
    "tf.py_function",
    "tf.numpy_function",
    "eager",
    "stage",
    "cache",
    "dispatch",
]


class Fields(tuple[str, ...]):
    """The field names of a named tuple. They carry its class along wherever the tuple is copied."""

    owner: Class


@dataclass(slots=True, eq=False)
class Sequence(Value):
    kind: SequenceKind
    items: list[Value] | None
    element: Value | None = None
    """Where the items are not known: what each of them is, or None while there is none."""
    created_at: int = field(default_factory=tick)
    length: int | None = None
    fields: tuple[str, ...] = ()
    head: Value | None = None
    """The first item, where only that is known: the dynamic batch size in a shape of unknown length."""
    later: Value | None = None
    """A dynamic size that is certainly among the other items, whose places are not known."""
    of_shape: Shape | None = None
    """The partly known shape whose dimensions it lists."""


@dataclass(slots=True, eq=False)
class Mapping(Value):
    entries: dict[Any, Value]
    rest: Value | None = None
    """What the keys that are not known map to. None when there are no others."""
    created_at: int = field(default_factory=tick)


@dataclass(slots=True, eq=False)
class Namespace(Value):
    """Anything with names that can be assigned."""

    names: dict[str, Value] = field(default_factory=dict, kw_only=True)
    created_at: int = field(default_factory=tick, kw_only=True)
    version: int = field(default=0, kw_only=True)
    maybe_unset: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The names that only some paths have set."""


@dataclass(slots=True, eq=False)
class Scope(Namespace):
    parent: Scope | None = None
    of_class: Class | None = None
    is_top_level: bool = False
    captured: bool = False
    """Whether a function that is defined in it can see its names change."""


@dataclass(slots=True, eq=False)
class Module(Scope):
    path: str = ""
    source: SourceFile | None = None
    demanded: set[str] = field(default_factory=set)
    stars: list[Value] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Imported(Value):
    """A name from a module of the project, which is only read once the name is used."""

    module: Module
    name: str


@dataclass(slots=True, eq=False)
class InvalidIfRead(Value, Generic[FactType]):
    """A variable that is at fault only if it is read again."""

    value: Value
    fact: FactType
    """To be recorded at that read."""


@dataclass(slots=True, eq=False)
class Function(Value):
    node: FunctionNode
    source: SourceFile
    scope: Scope
    defaults: dict[str, Value]
    converted: bool = False
    """AutoGraph converts a function together with the code that it is written in."""
    owner: Class | None = None
    """The class that `super()` refers to in it."""
    is_method: bool = False
    hidden_by: Site | None = None
    """A decorator that was not seen through. It may skip the function, or run it once or eagerly."""
    created_at: int = field(default_factory=tick)

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)


@dataclass(slots=True, eq=False)
class Class(Namespace):
    site: Site
    mro: list[Value] = field(default_factory=list)
    fields: tuple[str, ...] = ()
    """Those of a dataclass or a named tuple."""
    is_tuple: bool = False

    @property
    def name(self) -> str:
        return self.site.node.name if isinstance(self.site.node, ast.ClassDef) else "tuple"


Holder = Namespace | Sequence | Mapping
Slot = tuple[Holder, Hashable]
"""A place for Python state: a name in a namespace, or an item of a container."""


class BakedRead(NamedTuple):
    site: Site
    value: Value | None
    set_at: Site | None
    """The last change before the trace."""


class Graph(NamedTuple):
    traced_at: int
    reads: dict[Slot, BakedRead]
    """The Python state that it has baked in."""


Baked = dict[Hashable, Graph]
"""The graphs that a function keeps, by their signatures."""

Role = (
    KerasRole
    | Literal[
        "archive", "generator", "holder", "iterator", "op_generator", "strategy", "table", "tensor_array"
    ]
)


class Xla(Enum):
    """When Keras compiles a model."""

    NEVER = auto()
    ON_GPU = auto()
    ALWAYS = auto()


@dataclass(slots=True, eq=False)
class KerasState:
    """What `models.keras` remembers about a layer, a model or a callback."""

    is_dynamic: bool = False
    is_built: bool = False
    is_mirrored: bool = False
    """Whether it was made in the scope of a `MirroredStrategy`."""
    built_by: frozenset[Class] = frozenset()
    """The classes whose `build` was followed, so that what it sets is known."""
    first_input: Value | None = None
    stack: list[Value] | None = None
    """The layers of a `Sequential`."""
    graph: list[tuple[Instance, Arguments]] | None = None
    """The layers of a functional model, each with what it was applied to."""
    input: Value | None = None
    output: Value | None = None
    compiled_with: Arguments | None = None
    loose_layers: tuple[Instance, ...] = ()
    """Those that a functional model may hold besides, since what they were applied to is not known."""
    xla: Xla | None = None
    """What `compile` decided."""
    loss_is_read: bool = False
    """Whether the project's code takes the loss from the model, to call it by hand."""
    objectives_ran: bool = False
    """Whether the losses and metrics have run since the last `compile`."""
    optimizer: Instance | None = None
    model: Instance | None = None
    """The model that a callback is attached to."""
    baked: Baked = field(default_factory=dict)
    weights: dict[Site, Value] = field(default_factory=dict)
    """What `add_weight` made, which Keras 2 tracks wherever else it is kept."""
    archived: tuple[Value, ...] = ()
    """What an `ExportArchive` tracks."""
    endpoints: tuple[slice, ...] = ()
    """The facts of each of its endpoints, as a part of the unit's."""


@dataclass(slots=True, eq=False)
class Instance(Namespace):
    type: Class | External
    site: Site
    role: Role | None = None
    """What a library makes of it, which selects the models of its methods."""
    keras: int | None = None
    made_with: Arguments | None = None
    keras_state: KerasState = field(default_factory=KerasState)
    deferred_constructor: Callable[[], Value] | None = None
    """Runs `__init__`, where that waits until one of its attributes is needed."""
    element: Value = UNKNOWN
    """What an `iterator` gives."""
    written: frozenset[int | None] = frozenset()
    """The indices at which a `tensor_array` was written. None stands for one that is not known."""

    @property
    def library_class(self) -> str:
        return self.type.name if isinstance(self.type, External) else ""


@dataclass(slots=True, eq=False)
class Super(Value):
    owner: Class
    receiver: Value


@dataclass(slots=True, eq=False)
class Descriptor(Value):
    kind: DescriptorKind
    function: Value
    setter: Value | None = None


@dataclass(slots=True, eq=False)
class Partial(Value):
    function: Value
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Wrapper(Value):
    """A function that a library decorator wraps, such as `tf.function`."""

    kind: WrapperKind
    function: Value | None
    """None while it is a decorator that waits for its function."""
    options: Arguments
    site: Site
    created_at: int = field(default_factory=tick)
    python_branch_start: int = 0
    """When the innermost branch that Python may skip began, at the time it was made."""
    was_called: bool = False
    baked: Baked = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Dataset(Value):
    element: Value = UNKNOWN
    """As a traced callback gets it: symbolic tensors in their structure."""
    has_full_batches: bool = False
    """Whether it drops the remainder, so that its batch size is static even where that is not known."""


def function_in(value: Value | None) -> Function | None:
    """The function of the project behind any number of wrappers."""
    while isinstance(value, (Wrapper, Descriptor, Partial, Bound)):
        value = value.function
    return value if isinstance(value, Function) else None


def is_own_code(value: Value) -> bool:
    """Whether it is a function of the project, or an object of one of its classes."""
    return function_in(value) is not None or (isinstance(value, Instance) and isinstance(value.type, Class))


Leaf = Callable[[Value], Value]
