import json
from importlib.resources import files
from operator import attrgetter
from typing import Any

import pytest

tf = pytest.importorskip("tensorflow")

TABLES = json.loads(files("tf_graphlint.knowledge").joinpath("xla_unsupported.json").read_text())
VERSION = ".".join(tf.__version__.split(".")[:2])
TABLE = TABLES.get(VERSION, {})

pytestmark = [
    pytest.mark.tensorflow,
    pytest.mark.unsampled,
    pytest.mark.skipif(not TABLE, reason=f"the table has no entry for TensorFlow {VERSION}"),
]

VECTOR, IMAGE, MATRIX = tf.constant([1.0, 2.0]), tf.ones([6, 6, 3]), tf.eye(2)


def resolve(key: str) -> Any:
    return attrgetter(key.partition("(")[0].removeprefix("tf."))(tf)


def compile_and_run(key: str, *args: Any, **kwargs: Any) -> None:
    def call(*args: Any) -> Any:
        result = resolve(key)(*args, **kwargs)
        return None if isinstance(result, tf.Operation) else result

    with tf.device("CPU"):
        tf.function(call, jit_compile=True, autograph=False)(*args)


@pytest.mark.parametrize(
    ("key", "args", "kwargs"),
    [
        ("tf.print", ["step"], {}),
        ("tf.timestamp", [], {}),
        ("tf.numpy_function", [abs, [1.0], tf.float32], {}),
        ("tf.py_function", [abs, [1.0], tf.float32], {}),
        ("tf.random.gamma", [[2], 1.0], {}),
        ("tf.random.poisson", [[2], 1.0], {}),
        ("tf.compat.v1.segment_sum", [VECTOR, [0, 0]], {}),
        ("tf.strings.as_string", [VECTOR], {}),
        ("tf.linalg.eig", [MATRIX], {}),
        ("tf.raw_ops.MatrixSquareRoot", [], {"input": tf.Variable(MATRIX)}),
        ("tf.image.resize(method='bicubic')", [IMAGE, [3, 3]], {"method": "bicubic"}),
        ("tf.image.resize(antialias=True)", [IMAGE, [3, 3]], {"antialias": True}),
    ],
)
def test_listed_calls_lack_the_listed_kernel(key: str, args: list[Any], kwargs: dict[str, Any]) -> None:
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"No registered '{TABLE[key]}' OpKernel"):
        compile_and_run(key, *args, **kwargs)


@pytest.mark.parametrize(
    ("key", "args"),
    [
        ("tf.debugging.check_numerics", [VECTOR, "not finite"]),
        ("tf.debugging.Assert", [tf.constant(True), [VECTOR]]),
        ("tf.image.resize", [IMAGE, [3, 3]]),
        ("tf.unique", [VECTOR]),
        ("tf.linalg.inv", [MATRIX]),
    ],
)
def test_calls_that_compile_are_not_listed(key: str, args: list[Any]) -> None:
    compile_and_run(key, *args)
    assert key not in TABLE


def test_a_listed_function_compiles_on_constants_because_it_is_folded() -> None:
    compile_and_run("tf.strings.length", "abc")
    assert "tf.strings.length" in TABLE


def test_every_key_names_a_function() -> None:
    assert [key for key in TABLE if not callable(resolve(key))] == []
