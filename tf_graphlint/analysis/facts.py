"""What the interpreter saw: this operation, on these values, in this context. The checks judge it."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from enum import Enum
from functools import cache
from typing import Literal, NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import UNKNOWN, Origin, Tensor, Value
from tf_graphlint.analysis.values.objects import Function, Wrapper
from tf_graphlint.analysis.values.pending_uses import Uses
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.analysis.values.queries import leaves, pending_of, symbolic

IteratingBuiltin = Literal[
    "all",
    "any",
    "enumerate",
    "filter",
    "frozenset",
    "iter",
    "list",
    "map",
    "max",
    "min",
    "reversed",
    "set",
    "sorted",
    "sum",
    "tuple",
    "zip",
]
Construct = (
    Literal["if", "while", "assert", "and", "or", "not", "bool", "comparison chain", "match"]
    | Literal["for", "comprehension", "unpacking", "reduce", "extend"]
    | IteratingBuiltin
    | Literal["text", "number"]
    | Literal["stored", "cached", "returned"]
)
"""What makes a `Use` of a value. Each subclass of `Use` says which of these it takes."""


class Occurrence(NamedTuple):
    site: Site
    context: Context
    statement: ast.stmt | None


class Substitution(NamedTuple):
    """The parameters that a call was recorded with, and those of the caller that it is replayed for."""

    recorded: dict[str, Value]
    given: dict[str, Value]
    outer: Substitution | None

    def origin(self, origin: Origin) -> Origin:
        """Where a value comes from for that caller."""
        givens = (
            new.origin
            for name, value in self.recorded.items()
            for old, new in zip(leaves(value), leaves(self.given[name]), strict=False)
            if isinstance(old, Tensor) and isinstance(new, Tensor) and old.origin is origin
        )
        origin = next((given for given in givens if isinstance(given, Origin)), origin)
        return self.outer.origin(origin) if self.outer else origin


@cache
def _own_fields(kind: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.init and each.name != "at")


@dataclass(slots=True, eq=False)
class Fact:
    at: Occurrence
    platform: Platform = field(init=False)
    index: Uses[Fact] = field(init=False)
    substitution: Substitution | None = field(init=False, default=None)
    """Set where the fact is replayed, and so holds the values of an earlier caller."""

    def repeated(self, at: Occurrence, substitution: Substitution) -> Fact:
        kind: type = type(self)
        copy: Fact = kind(at, *[getattr(self, name) for name in _own_fields(kind)])
        copy.platform, copy.substitution = self.platform, substitution
        return copy

    @property
    def uses(self) -> list[Fact]:
        """The operations that consume its pending result, directly or not."""
        return self.index.of([self.site])

    @property
    def site(self) -> Site:
        return self.at.site

    @property
    def context(self) -> Context:
        return self.at.context

    @property
    def operands(self) -> list[Operand]:
        """The values that the operation consumes."""
        return []

    def tensor(self, operand: Operand | None) -> Tensor | None:
        """The operand as a tensor that has no value here."""
        return symbolic(operand.value, self.context) if operand else None

    def first_tensor(self, operands: Iterable[Operand]) -> Operand | None:
        """The first such tensor, also within lists and tuples. Real ones come before pending tensors."""
        tensors = [
            (tensor, operand.site)
            for operand in operands
            for leaf in leaves(operand.value)
            if (tensor := symbolic(leaf, self.context))
        ]
        ranked = sorted(tensors, key=lambda pair: pair[0].pending.silenced + 1 if pair[0].pending else 0)
        return Operand(*ranked[0]) if ranked else None


@dataclass(slots=True, eq=False)
class Call(Fact):
    """A call of anything but a function of the project."""

    callee: str
    """A canonical name; `tensor.numpy`, `list.append` or `model.predict` for a method; "" if unknown."""
    arguments: Arguments
    result: Value
    receiver: Operand | None = None
    keras: int | None = None
    direct: bool = True
    """False where a library makes the call, so that the site is that library's."""

    @property
    def operands(self) -> list[Operand]:
        return [*([self.receiver] if self.receiver else []), *self.arguments]

    @property
    def gives_pending(self) -> bool:
        """Whether the result had to be replaced by a pending tensor, because the call needs real values."""
        marks = (pending_of(leaf) for leaf in leaves(self.result))
        return any(pending and self.site in pending.source_sites for pending in marks)

    @property
    def method(self) -> str:
        return self.callee.rpartition(".")[2]

    @property
    def quoted(self) -> str:
        return self.site.callee.quoted if self.direct else f"`{self.callee.removeprefix('builtins.')}`"


@dataclass(slots=True, eq=False)
class Attribute(Fact):
    receiver: Operand
    name: str

    @property
    def operands(self) -> list[Operand]:
        return [self.receiver]


@dataclass(slots=True, eq=False)
class ShapeRead(Fact):
    """The static shape of a symbolic tensor is read."""

    owner: Tensor


@dataclass(slots=True, eq=False)
class Subscript(Fact):
    container: Operand
    indices: list[Operand]
    """Each index and each bound of a slice."""
    bounds: list[Operand]
    """Those of the indices that bound a slice."""
    stored: Operand | None = None

    @property
    def operands(self) -> list[Operand]:
        return [self.container, *self.indices, *([self.stored] if self.stored else [])]


@dataclass(slots=True, eq=False)
class Operation(Fact):
    """Arithmetic or a comparison on something other than plain tensors."""

    operator: type[ast.AST]
    left: Operand
    right: Operand | None
    result: Value

    @property
    def operands(self) -> list[Operand]:
        return [self.left, self.right] if self.right else [self.left]


@dataclass(slots=True, eq=False)
class TensorOperator(Fact):
    """An operator or a subscript on tensors. These are many, so only a conversion to TFLite records them."""

    name: str
    """That of its class in `ast`."""
    values: tuple[Value, ...]
    axes: tuple[Value, ...] = ()
    """The parts of a subscript."""


@dataclass(slots=True, eq=False)
class Use(Fact):
    """Python itself needs something of one value."""

    subject: Operand
    construct: Construct

    @property
    def operands(self) -> list[Operand]:
        return [self.subject]


class Condition(Use):
    """Its truth, for a keyword such as `if`, a `comparison chain`, a `comprehension` or a built-in."""

    __slots__ = ()


class Iteration(Use):
    """Its items, for a `for`, a `comprehension`, `unpacking`, or a built-in function by its name."""

    __slots__ = ()


class Formatting(Use):
    """Its `text`, or its digits as a `number`."""

    __slots__ = ()


class Escape(Use):
    """Nothing: it is `stored` in an attribute, `cached` there for later, or `returned` to a library."""

    __slots__ = ()


@dataclass(slots=True, eq=False)
class Branches(Fact):
    """A variable that is read after a tensor `if`, as each branch left it. None where one left it unset."""

    name: str
    """Or `if` for the value of a conditional expression, `cond` for that of an op like `tf.cond`, `return`
    for what the function returns, or `nested return` where only one branch returns before the block around
    them ends."""
    then: Value | None
    otherwise: Value | None
    condition: Value


@dataclass(slots=True, eq=False)
class Choice(Fact):
    """What the branches of a tensor condition give, where only a fix makes it a `tf.cond`."""

    outcomes: dict[str, tuple[Value | None, Value | None]]
    """By the name that a branch assigns, or by "" for a conditional expression."""
    returns: list[Value]
    """All that the function returns. It is complete once the function has run."""
    first_return: int


@dataclass(slots=True, eq=False)
class FlagIdentity(Fact):
    """`is` compares `True` or `False` with a Python bool of which AutoGraph has made a tensor."""

    flag: Operand
    compared_with: bool
    is_negated: bool


@dataclass(slots=True, eq=False)
class Carried(Fact):
    """A tensor that a tensor loop computes from its own earlier value."""

    name: str
    before: Tensor
    after: Tensor
    loop: Site


@dataclass(slots=True, eq=False)
class Collected(Fact):
    """A Python container takes tensors inside a tensor loop, and is read after it."""

    name: str
    loop: Site
    kind: str


@dataclass(slots=True, eq=False)
class UnderTensorCondition(Fact):
    """Something that nothing but a tensor condition guards. An `index` or a `key` is a missing one.

    An `entry` may be missing, and a `shape` is one that an op needs.
    """

    what: Literal["raise", "recursion", "append", "index", "key", "entry", "shape"]
    condition: Operand


@dataclass(slots=True, eq=False)
class LoopMismatch(Fact):
    """What a variable of a tensor loop is before and after one pass, in words."""

    name: str
    before: str
    after: str
    loop: Site


@dataclass(slots=True, eq=False)
class Handled(Fact):
    """A `try` in traced code, with the exceptions that it recovers from and the calls that it covers."""

    exceptions: set[str]
    calls: list[Call]


@dataclass(slots=True, eq=False)
class ModifiedArgument(Fact):
    """A `tf.function` returns with a `list` or a `dictionary` among its arguments changed."""

    kind: str
    passed: Site
    by_keras: bool
    """Whether it is the `call` of a layer, which is a `tf.function` only while Keras 2 saves it."""


@dataclass(slots=True, eq=False)
class LoopExit(Fact):
    """Under AutoGraph, a tensor decides a `return` from any loop, or when a Python loop ends."""

    way: Literal["return", "unreached return", "break", "while"]
    condition: Operand


@dataclass(slots=True, eq=False)
class CachedTensor(Fact):
    """A layer keeps a tensor of its first trace in an attribute, for all later calls."""


@dataclass(slots=True, eq=False)
class Mutation(Fact):
    """Every run of the traced code adds to Python state that outlives it."""

    target: Site
    held: tuple[Value, ...] = ()
    """What the target held before each update of this trace. Empty for a container."""
    is_read: bool = True
    """Whether any code in sight reads the state."""


@dataclass(slots=True, eq=False)
class Creation(Fact):
    """Every run of the traced code makes variables."""

    what: str
    is_late: bool = False
    """Whether they are made only once, but in a later trace than the function's first."""


@dataclass(slots=True, eq=False)
class Draw(Fact):
    """Traced code takes a `random` number, a `clock` reading or an `iterator`'s next item from Python."""

    source: Literal["random", "clock", "iterator"]
    callee: str
    arguments: Arguments
    result: Value


@dataclass(slots=True, eq=False)
class TracedCall(Fact):
    """An eager loop calls a `tf.function`, or a method makes the function or its model for this one call."""

    wrapper: Wrapper
    arguments: dict[str, Operand]
    renewed: Operand | None = None
    """A model or a function among the arguments, which each pass makes anew."""


@dataclass(slots=True, eq=False)
class VariableArgument(Fact):
    """Traced code passes variables of Keras 3 to a `tf.function` that has no signature to convert them."""

    variable: Value


@dataclass(slots=True, eq=False)
class MissingMember(Fact):
    """A tensor, a variable or a shape of Keras 3 is asked for what only those of TensorFlow have."""

    owner: Operand
    name: str


@dataclass(slots=True, eq=False)
class MergeCall(Fact):
    """A replica waits for the others, inside a branch, a loop or a `tf.function` of its own function."""

    condition: Site | None
    """That branch or loop, where it lies in the same function."""


@dataclass(slots=True, eq=False)
class StaleState(Fact):
    """Eager code changes Python state that a graph has baked in, and the graph runs again."""

    written: Site
    is_contents: bool


UntrackedBecause = Literal["loose", "key", "class attribute", "passed", "not archived", "archive of Keras 2"]


@dataclass(slots=True, eq=False)
class Untracked(Fact):
    """An exported graph uses a variable, a layer or a table that cannot be saved with it."""

    kind: str
    made: Site
    why: UntrackedBecause
    name: str = ""
    """The key or the attribute that it is kept under."""


@dataclass(slots=True, eq=False)
class AbsentInput(Fact):
    """While Keras 2 saves a layer, `None` is indexed or asked for an attribute."""

    value: Operand


@dataclass(slots=True, eq=False)
class UnfilledParameter(Fact):
    """The `call` of a Keras 3 model has a parameter that its default signature passes nothing for."""

    name: str


@dataclass(slots=True, eq=False)
class ExportedResult(Fact):
    """What the signature of an exported model returns."""

    result: Value
    is_flattened: bool


@dataclass(slots=True, eq=False)
class Bridge(Fact):
    """A call of `tf.py_function` or `tf.numpy_function`."""

    api: str
    inputs: list[Operand]
    declared: Operand | None
    returned: Value

    @property
    def operands(self) -> list[Operand]:
        return self.inputs


@dataclass(slots=True, eq=False)
class Generated(Fact):
    """A call of `Dataset.from_generator`, with its `output_types` and what any one element is."""

    declared: Operand | None
    returned: Value


@dataclass(slots=True, eq=False)
class Entered(Fact):
    function: Function
    parameters: dict[str, Value]
    result: Value = UNKNOWN
    """Set once the function has run."""
    moment: int = field(default_factory=tick)

    @property
    def has_caller(self) -> bool:
        """A root is entered at its own definition."""
        return not isinstance(self.site.node, syntax.DEFINITIONS)


class Obstacle(Enum):
    """Why a call is not followed."""

    UNKNOWN_CALLEE = "it is not known what is called"
    ALLOWANCE = "the budget of statements in other files is spent"
    RECURSION = "it is not known where the recursion ends"
    BUDGET = "the budget of statements is spent"
    DEPTH = "the calls are too deep"


@dataclass(slots=True, eq=False)
class NotFollowed(Fact):
    """A call whose callee did not run, so that nothing is known of what it does or returns."""

    obstacle: Obstacle


@dataclass(slots=True, eq=False)
class Snapshot(Fact):
    """A statement of the watched file, or a call of one of its functions, with the value of each name."""

    names: dict[ast.AST, Value]
    """By the node of each name, dotted name or parameter: what it reads, or what it was given."""
    local_names: dict[str, Value] = field(default_factory=dict)
    """All those of the function, as they are before the statement."""
