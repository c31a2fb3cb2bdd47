"""Composes a program from a seed. Each step is run as it is added, so the program works eagerly."""

from __future__ import annotations

import copy
import enum
import importlib
import random
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from tests.fixes.tables.calls import USAGES
from tests.generated import grammar, inputs
from tests.generated.inputs import Domain, Parameter


class Entry(enum.Enum):
    """How the program traces `f`. Each is the code that follows it."""

    SIGNATURE = "traced = tf.function(f, input_signature=[{specs}])"
    NO_SIGNATURE = "traced = tf.function(f)"
    NO_AUTOGRAPH = "traced = tf.function(f, input_signature=[{specs}], autograph=False)"
    XLA = "traced = tf.function(f, input_signature=[{specs}], jit_compile=True)"
    DATASET = (
        "def dataset(rows):\n"
        "    return tf.data.Dataset.from_generator(rows, output_signature=({specs},)).map(f)"
    )


@dataclass(frozen=True)
class Program:
    """The source defines `f`, and `caller` if eager code calls it too."""

    seed: int
    source: str
    parameters: tuple[Parameter, ...]
    takes_arrays: bool = False
    """Whether `f` was written for arrays and strings, and does not run on eager tensors."""


_ENTRIES = {
    Entry.SIGNATURE: 48,
    Entry.DATASET: 30,
    Entry.NO_SIGNATURE: 12,
    Entry.NO_AUTOGRAPH: 7,
    Entry.XLA: 3,
}
_DTYPES = (*("float32",) * 5, *("int32",) * 3, "uint8", "uint8", "int64", "int64", "float64", "float64")
_RARE_DTYPES = ("bool", "int8", "int16", "float16")
_SHAPES = {"v": (4,), "s": (4, 4), "ids": (3,), "t": (), "n": (), "i": (), "text": ()}
_DOMAINS = {"n": Domain.COUNT, "i": Domain.INDEX, "ids": Domain.INDEX}
# These need a file, a package that only one environment has, or Keras, which is slow to import.
_CALLEES = sorted(
    name
    for name in USAGES
    if not name.startswith(("tfa.", "keras.")) and name not in ("np.", "cv2.imread", "np.frombuffer")
)
_MAX_DEPTH = 3


class _DeadEnd(Exception):
    """The template cannot be filled here."""


def as_host(array: np.ndarray) -> Any:
    return array.item().decode() if array.dtype == object else array.copy()[()]


def as_tensor(array: np.ndarray) -> Any:
    import tensorflow as tf

    return tf.constant(array.copy())


def _choose(template: str, draws: random.Random) -> str:
    innermost = re.compile("«([^«»]*)»")
    while innermost.search(template):
        template = innermost.sub(lambda match: draws.choice(match[1].split("|")), template)
    return template


def _row_call(draws: random.Random) -> str:
    callee = draws.choice(_CALLEES)
    usage = draws.choice(USAGES[callee])
    call = re.sub(r"<([^<>]*)>", lambda match: draws.choice(match[1].split("|")), usage.call)
    call = re.sub(r"\b(x|y|v|s|t|n|ids)\b(?!=)", r"$\1", call)
    if usage.values == "image":
        call = call.replace("$x", "$image")
    return call.replace("F(", f"{callee}(").replace("NAME", callee.rpartition(".")[2])


def _with_header(code: str) -> str:
    def used(table: dict[str, str], text: str) -> list[str]:
        return [line for name, line in table.items() if re.search(rf"(?<![\w.]){name}\b", text)]

    code = "\n\n\n".join([*used(grammar.GLOBALS, code), code])
    return "\n".join(used(grammar.IMPORTS, code)) + f"\n\n\n{code}\n"


@cache
def _namespace() -> dict[str, Any]:
    importlib.import_module("tensorflow")
    names: dict[str, Any] = {}
    exec("\n".join([*grammar.IMPORTS.values(), *grammar.GLOBALS.values()]), names)
    return names


def _fits(role: str, value: Any, like: Any) -> bool:
    is_tensor = hasattr(value, "numpy")
    if role in ("w", "b"):
        return type(value) is (str if role == "w" else bytes)
    if role == "text":
        return is_tensor and value.dtype == "string" and not value.shape.rank
    if not (is_tensor or isinstance(value, np.ndarray | np.generic | int | float)):
        return False
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return False
    return {
        "x": array.ndim > 0,
        "y": array.ndim > 0 and array.shape == np.asarray(like).shape,
        "v": array.ndim == 1,
        "s": array.shape == (4, 4),
        "image": array.shape[:2] == (6, 7),
        "t": array.ndim == 0,
        "tensor": is_tensor and array.ndim > 0,
        "a": not is_tensor and array.ndim > 0,
        "h": not is_tensor and array.ndim == 0 and array.dtype != bool,
        "c": not is_tensor and array.ndim == 0 and array.dtype == bool,
    }[role]


@dataclass
class _Draft:
    draws: random.Random
    takes_arrays: bool
    parameters: list[Parameter] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    """What each name holds after the statements, on the plain arguments."""
    names: int = 0

    def attempt(self, step: Callable[[_Draft], object]) -> _Draft:
        """The draft with this step added, if it runs."""
        for _ in range(12):
            draft = copy.copy(self)
            draft.parameters, draft.statements = [*self.parameters], [*self.statements]
            draft.values = dict(self.values)
            try:
                step(draft)
            except _DeadEnd:
                continue
            return draft
        return self

    def add(self, statement: str) -> None:
        self.statements.append(statement)
        convert = as_host if self.takes_arrays else as_tensor
        values = {each.name: convert(inputs.plain(each)) for each in self.parameters}
        scope = _namespace() | values
        try:
            exec("\n".join(self.statements), scope)
        except Exception as error:
            raise _DeadEnd from error
        self.values = {name: value for name, value in scope.items() if re.fullmatch(r"[pr]\d+", name)}

    def assign(self, expression: str) -> str:
        name = self.fresh()
        self.add(f"{name} = {expression}")
        return name

    def fresh(self) -> str:
        self.names += 1
        return f"r{self.names}"

    def fill(self, template: str, depth: int = 0) -> str:
        if depth > _MAX_DEPTH:
            raise _DeadEnd
        bound: dict[str, str] = {}

        def value(match: re.Match[str]) -> str:
            if match[0] not in bound:
                bound[match[0]] = self.value_for(match[1], bound, depth)
            return bound[match[0]]

        return re.sub(r"\$([a-z]+)2?", value, _choose(template, self.draws))

    def value_for(self, role: str, bound: dict[str, str], depth: int) -> str:
        if role == "new":
            return self.fresh()
        if role == "call":
            return self.fill(_row_call(self.draws), depth + 1)
        like = self.values.get(bound.get("$x", ""))
        if role in _DOMAINS:
            found = [
                p.name for p in self.parameters if (p.domain, p.shape) == (_DOMAINS[role], _SHAPES[role])
            ]
        else:
            found = [name for name, value in self.values.items() if _fits(role, value, like)]
        found = [name for name in found if name not in bound.values()]
        if found and self.draws.random() < 0.9:
            return found[-1] if self.draws.random() < 0.7 else self.draws.choice(found)
        if role not in grammar.SOURCES or (self.takes_arrays and role == "w"):
            return self.parameter("text" if role == "w" else role, like)
        source = self.fill(self.draws.choice(grammar.SOURCES[role]), depth + 1)
        if role == "c":
            return source
        name = self.assign(source)
        if not _fits(role, self.values[name], like):
            raise _DeadEnd
        return name

    def parameter(self, role: str, like: Any) -> str:
        draws = self.draws
        if len(self.parameters) == 3 or (self.takes_arrays and role == "tensor"):
            raise _DeadEnd
        shape = _SHAPES.get(role, draws.choice([(4,), (4,), (4, 3), (4, 3, 2)]))
        dtype = draws.choice(_RARE_DTYPES if draws.random() < 0.1 else _DTYPES)
        if role == "y" and like is not None:
            shape = np.asarray(like).shape
        elif role == "image":
            shape, dtype = draws.choice([(6, 7), (6, 7, 3)]), draws.choice(("uint8", "float32"))
        elif role in _DOMAINS:
            dtype = draws.choice(("int32", "int64"))
        elif role == "text":
            dtype = "string"
        open_axes = min(draws.choice((0, 1, 1, 2)), len(shape))
        new = Parameter(f"p{len(self.parameters)}", dtype, shape, open_axes, _DOMAINS.get(role, Domain.ANY))
        self.parameters.append(new)
        self.values[new.name] = (as_host if self.takes_arrays else as_tensor)(inputs.plain(new))
        return new.name

    def step(self, templates: tuple[str, ...]) -> None:
        code = self.fill(self.draws.choice(templates))
        if templates in (grammar.UPDATES, grammar.GUARDS, grammar.HANDLERS):
            self.add(code)
        else:
            self.assign(code)

    def results(self) -> list[str]:
        """Those updated in place, and those that nothing reads, since a graph drops what is unused."""
        code = "\n".join(self.statements)
        last = set(re.findall(r"\br\d+", self.statements[-1]))
        is_update = not re.fullmatch(r"r\d+ = .*", self.statements[-1])
        names = [name for name in self.values if name.startswith("r")]
        return [
            name
            for name in names
            if len(re.findall(rf"\b{name}\b(?! [-+*/]*= )", code)) == 0
            or name == names[-1]
            or (is_update and name in last)
        ]


def _caller(draft: _Draft, function: str, results: list[str]) -> str:
    """An eager caller. It passes arrays if `f` takes them, and returns its arguments beside the result."""
    draws, names = draft.draws, ", ".join(each.name for each in draft.parameters)
    for attempt in range(8):
        lines = []
        for each in draft.parameters:
            forms = [f"np.array({each.name}, '{each.dtype}')"] * 3 + [f"np.array({each.name}, 'float64')"]
            forms += [
                f"np.array({each.name}).tolist()"
                if each.shape
                else f"{draws.choice(('int', 'float'))}({each.name})"
            ]
            if each.domain is not Domain.ANY or each.dtype == "string":
                forms = [f"str({each.name})"] if each.dtype == "string" else forms[:1]
            if attempt > 3 and not draft.takes_arrays:
                forms = [f"tf.constant({each.name}, tf.{each.dtype})"]
            lines.append(f"{each.name} = {draws.choice(forms)}")
        lines.append(f"result = f({names}){'[-1]' if len(results) > 1 else ''}")
        lines.append(f"return {_choose(draws.choice(grammar.EAGER_USES), draws)}, {names}")
        caller = f"def caller({names}):\n" + textwrap.indent("\n".join(lines), "    ")
        scope = dict(_namespace())
        try:
            exec(f"{function}\n{caller}", scope)
            scope["caller"](*(as_host(inputs.plain(each)) for each in draft.parameters))
        except Exception:
            continue
        return caller
    return ""


def generate(seed: int) -> Program:
    draws = random.Random(seed)
    kinds = {("$call",): 8, grammar.NUMBERS: 7, grammar.UPDATES: 2, grammar.GUARDS: 2, grammar.HANDLERS: 0.5}
    if draws.random() < 0.14:
        kinds = {grammar.TEXT: 8, grammar.GUARDS: 1, grammar.HANDLERS: 0.5}
    draft = _Draft(draws, takes_arrays=draws.random() < 0.1)
    if draft.takes_arrays:
        # An operator on a parameter is TensorFlow's in the trace and NumPy's here, whatever the fix does.
        kinds = {("$call",): 1}
    steps = draws.choice((1, 1, 2, 2, 3))
    with warnings.catch_warnings(action="ignore"):
        while steps > 0 or not draft.results():
            (templates,) = draws.choices(list(kinds), list(kinds.values()))
            longer = draft.attempt(lambda new, templates=templates: new.step(templates))
            steps -= longer is not draft
            draft = longer
        (entry,) = draws.choices(list(_ENTRIES), list(_ENTRIES.values()))
        # With neither a signature nor a caller, only this says that they are tensors.
        hint = ": tf.Tensor" if entry is Entry.NO_SIGNATURE else ""
        results, names = draft.results(), ", ".join(each.name + hint for each in draft.parameters)
        body = "\n".join([*draft.statements, f"return {', '.join(results)}"])
        function = f"def f({names}):\n{textwrap.indent(body, '    ')}"
        caller = _caller(draft, function, results) if draws.random() < 0.25 else ""
    specs = ", ".join(f"tf.TensorSpec({each.dims}, tf.{each.dtype})" for each in draft.parameters)
    source = _with_header("\n\n\n".join(filter(None, [function, entry.value.format(specs=specs), caller])))
    return Program(seed, source, tuple(draft.parameters), draft.takes_arrays)
