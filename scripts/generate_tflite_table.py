"""Record which calls the TFLite converter of the installed TensorFlow turns into builtin ops.

Run it once under each supported TensorFlow: it replaces that version's entry in
tf_graphlint/knowledge/tflite_ops.json. Many calls are converted in one model, each on inputs of its own,
with every kind of op allowed. The ops that are no builtins are then read from the flatbuffer.
"""

import inspect
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf
import tflite_probes as probes
from generate_xla_table import exports
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.python.convert_phase import ConverterError
from tflite_probes import Probe

TABLE = Path(__file__).parent.parent / "tf_graphlint/knowledge/tflite_ops.json"
BATCH = 150
FAILS, NOT_MEASURED = "!", "?"
IGNORED = re.compile(r"name|dtype|trainable|use_cudnn|.*(?:activation|_initializer|_type)")
LAYERS: dict[object, Any] = {}
"""Keeps the layers alive, since a graph holds their variables only weakly."""


class Trial(NamedTuple):
    row: dict[str, str]
    key: str
    function: Any
    """A concrete function of `x` and `y`."""


def resolve(name: str) -> Any:
    return reduce(lambda owner, part: getattr(owner, part, None), name.removeprefix("tf.").split("."), tf)


def traced(probe: Probe, callee: Any, shape: tuple[int | None, ...], dtype: str) -> Any:
    """None where TensorFlow does not take these arguments."""

    def call(x: tf.Tensor, y: tf.Tensor) -> list[tf.Tensor]:
        parts = tf.nest.flatten(probe.call(callee, x, y), expand_composites=True)
        return [tf.convert_to_tensor(part) for part in parts if part is not None]

    other = (shape[0], 1, *shape[2:]) if probe.broadcasts else shape
    specs = tf.TensorSpec(shape, dtype), tf.TensorSpec(other, dtype)
    with suppress(Exception):
        return tf.function(call, autograph=False).get_concrete_function(*specs)
    return None


def with_options(function: Any, made: dict[str, Any], called: dict[str, Any]) -> Callable[..., Any]:
    """A layer is made once, outside the graph, as a model's layers are."""
    key = object()

    def callee(*args: Any, **kwargs: Any) -> Any:
        if not inspect.isclass(function):
            return function(*args, **kwargs | made)
        if key not in LAYERS:
            with tf.init_scope():
                LAYERS[key] = function(*args, **kwargs | made)
        return lambda *inputs: LAYERS[key](*inputs, **called)

    return callee


def options_of(probe: Probe, function: Any) -> Iterator[tuple[str, int, Any, bool]]:
    """Each parameter that may select other ops: its name, position, a value, and if that is the default."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        name, default = parameter.name, parameter.default
        if IGNORED.fullmatch(name) or not re.fullmatch(probe.options, name):
            continue
        values = [False, True] if isinstance(default, bool) else probes.OPTIONS.get(name, [])
        if isinstance(default, str) and default not in values:
            values = [default, *values]
        for value in values:
            yield name, position, value, value == default


def variants(probe: Probe, function: Any) -> Iterator[tuple[str, Any]]:
    """The key of each variant of a call, with its concrete function. The key of the plain call is empty."""
    shape, (first, *others) = probe.shape or (None, 4, 4, 4), probe.dtypes.split()

    def variant(
        shape: tuple[int | None, ...] = shape, dtype: str = first, made: Any = (), called: Any = ()
    ) -> Any:
        return traced(probe, with_options(function, dict(made), dict(called)), shape, dtype)

    # Keras casts most other dtypes, and each variant takes time.
    if function.__module__.startswith("keras"):
        others = [dtype for dtype in others if dtype in ("int32", "bool")]
    if not (plain := variant()):
        return
    yield "", plain
    yield first, plain
    yield "static", variant((2, *shape[1:]))
    for dtype in others:
        yield dtype, variant(dtype=dtype)
    for rank in () if probe.shape else probe.ranks:
        yield f"rank {rank}", variant((None, *[4] * (rank - 1)))
    for name, position, value, is_default in options_of(probe, function):
        yield f"{name}@{position}={str(value).lower()}", plain if is_default else variant(made={name: value})
    for name, _, value, _ in options_of(probe, function.call) if inspect.isclass(function) else ():
        yield f"{name}@call={str(value).lower()}", variant(called={name: value}) if value else plain


def flatbuffer(functions: list[Any], *, lower_lists: bool = True) -> Any:
    def call(*inputs: tf.Tensor) -> list[Any]:
        return [function(*inputs[2 * i : 2 * i + 2]) for i, function in enumerate(functions)]

    specs = [
        tf.TensorSpec(tensor.shape, tensor.dtype, f"probe{i}_{j}")
        for i, function in enumerate(functions)
        for j, tensor in enumerate(function.inputs[:2])
    ]
    whole = tf.function(call, autograph=False).get_concrete_function(*specs)
    # Without an object to save, the converter freezes the variables in memory, which is much faster.
    converter = tf.lite.TFLiteConverter.from_concrete_functions([whole])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter.allow_custom_ops = True
    converter._experimental_lower_tensor_list_ops = lower_lists
    return schema.ModelT.InitFromPackedBuf(converter.convert(), 0)


def custom_ops(model: Any, operator: Any) -> set[str]:
    """Of an operator and of the branches and bodies that it runs. TensorFlow's own start with `Flex`."""
    code = model.operatorCodes[operator.opcodeIndex].customCode
    options = vars(operator.builtinOptions) if operator.builtinOptions else {}
    inner = [model.subgraphs[index] for name, index in options.items() if name.endswith("SubgraphIndex")]
    nested = (custom_ops(model, each) for graph in inner for each in graph.operators or ())
    return set([code.decode()] if code else []).union(*nested)


def by_probe(model: Any, count: int) -> list[set[str]] | None:
    """Follows each probe's inputs through the model. None if an op belongs to no single probe."""
    main = model.subgraphs[0]
    owners = {i: {int(re.findall(r"probe(\d+)", main.tensors[i].name.decode())[0])} for i in main.inputs}
    found: list[set[str]] = [set() for _ in range(count)]
    for operator in main.operators or ():
        owner = set().union(*(owners.get(i, ()) for i in operator.inputs)) if count > 1 else {0}
        owners |= dict.fromkeys(operator.outputs, owner)
        if ops := custom_ops(model, operator):
            if len(owner) != 1:
                return None
            found[min(owner)] |= ops
    return found


def convert(functions: list[Any]) -> list[str]:
    """For each function, the ops that are no builtins. A model that fails is halved."""
    found = None
    try:
        found = by_probe(flatbuffer(functions), len(functions))
    except ConverterError:
        pass
    except (ValueError, AttributeError):
        # A variable that is assigned or made late cannot be frozen, which says nothing about the converter.
        if len(functions) == 1:
            return [NOT_MEASURED]
    if found is None and len(functions) > 1:
        half = len(functions) // 2
        return convert(functions[:half]) + convert(functions[half:])
    if found is None:
        with suppress(ConverterError, ValueError, AttributeError):
            found = by_probe(flatbuffer(functions, lower_lists=False), 1)
    return [" ".join(sorted(ops)) for ops in found] if found else [FAILS]


def fill(trials: list[Trial], batch: int) -> None:
    functions = list(dict.fromkeys(trial.function for trial in trials))
    verdicts = {}
    for start in range(0, len(functions), batch):
        part = functions[start : start + batch]
        verdicts.update(zip(part, convert(part), strict=True))
        print(f"{len(verdicts)} of {len(functions)} calls, {time.process_time():.0f} CPU seconds", flush=True)
    for row, key, function in trials:
        # Two spellings of an option share a key, and the worse result stands.
        row[key] = row.get(key) or verdicts[function]


def trials_of(probe: Probe, function: Any, row: dict[str, str]) -> list[Trial]:
    return [Trial(row, key, concrete) for key, concrete in variants(probe, function) if concrete]


def einsum_trials(function: Any, row: dict[str, str]) -> Iterator[Trial]:
    for equation in probes.EQUATIONS:
        ranks = [len(term) for term in equation.replace("...", "x").partition("->")[0].split(",")]

        def call(f: Any, x: Any, y: Any, equation: str = equation, ranks: list[int] = ranks) -> Any:
            is_batched = equation.partition(",")[2][:1] in ("a", ".") and "...a," not in equation
            second = y[(slice(None), *[0] * (4 - ranks[-1]))] if is_batched else probes.ones(*[4] * ranks[-1])
            return f(equation, *[x[(slice(None), *[0] * (4 - ranks[0]))], second][: len(ranks)])

        if concrete := traced(Probe("", "", call), function, (None, 4, 4, 4), "float32"):
            yield Trial(row, f"equation@0={equation}", concrete)


def measure() -> dict[str, dict[str, str]]:
    """A row for each function, under all its names."""
    layers = [(f"keras.layers.{name}", getattr(tf.keras.layers, name)) for name in dir(tf.keras.layers)]
    public = [(name, value) for name, value in [*exports(), *layers] if ".compat." not in name]
    rows: dict[Any, dict[str, str]] = {}
    names: dict[Any, set[str]] = {}

    def row_for(name: str, function: Any) -> dict[str, str]:
        names.setdefault(function, {alias for alias, value in public if value is function}).add(name)
        return rows.setdefault(function, {})

    def trials_in(group: list[Probe]) -> Iterator[Trial]:
        for probe in group:
            for name in (f"{p}.{n}" for p in probe.prefixes.split() for n in probe.names.split()):
                if callable(function := resolve(name)):
                    is_new, row = function not in rows, row_for(name, function)
                    yield from trials_of(probe, function, row) if is_new else ()

    trials = list(trials_in([*probes.FUNCTIONS, *probes.LAYERS]))
    for name, operator in probes.OPERATORS.items():
        dtypes = "bool int32 int64" if name.startswith(("Bit", "Invert")) else Probe._field_defaults["dtypes"]
        probe = Probe("", "", lambda f, x, y: f(x, y), dtypes=dtypes, broadcasts=name != "MatMult")
        trials += trials_of(probe, operator, row_for(name, operator))
    for name in ("tf.einsum", "keras.ops.einsum"):
        if function := resolve(name):
            trials += einsum_trials(function, row_for(name, function))
    fill(trials, BATCH)
    fill(list(trials_in(probes.ALONE)), 1)
    return {" ".join(sorted(names[function])): row for function, row in rows.items() if row}


def grouped(row: dict[str, str]) -> dict[str, list[str]]:
    """The variants by their result, which is shorter to store and easier to read."""
    return {result: [key for key in row if row[key] == result] for result in dict.fromkeys(row.values())}


def main() -> None:
    version = ".".join(tf.__version__.split(".")[:2])
    tf.get_logger().setLevel("ERROR")
    entry = {names: grouped(row) for names, row in measure().items()}
    tables = (json.loads(TABLE.read_text()) if TABLE.exists() else {}) | {version: entry}
    parts = (
        f'"{each}": {{\n' + ",\n".join(f' "{k}": {json.dumps(v)}' for k, v in sorted(rows.items())) + "\n}"
        for each, rows in sorted(tables.items())
    )
    TABLE.write_text("{\n" + ",\n".join(parts) + "\n}\n")
    print(f"TensorFlow {version}: {len(entry)} functions and layers")


if __name__ == "__main__":
    main()
