"""Library code, whose callers are elsewhere: on its own evidence, and with the two `--assume` flags."""

import json

import pytest

from tests.support.command import findings, places
from tests.support.files import write_project

IMPORTS = "import numpy as np\nimport tensorflow as tf\n"
MIXED = "def f(batch):\n    return tf.reshape(batch, [batch.shape[0], tf.shape(batch)[1]])"
FLATTEN = "def f(batch):\n    return tf.reshape(batch, [batch.shape[0], -1])"
TRAINING = "import tensorflow as tf\nwith tf.GradientTape():\n    pass\n"


def library(tmp_path, source, **others):
    files = {"lib/__init__.py": "", "lib/a.py": f"{IMPORTS}{source}\n"}
    return write_project(tmp_path, files | {f"{name}.py": text for name, text in others.items()})


def lines(folder, *flags):
    return [place.removeprefix("lib/a.py:") for place in places(folder, "--no-cache", *flags)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(x):\n    return tf.abs(x) / np.max(x)", ["4 TFG101"]),
        (FLATTEN, ["4 TFG203"]),
        ("class C:\n    def f(self, x):\n        return tf.nn.softmax(x).numpy()", ["5 TFG102"]),
        ("def f(n):\n    return np.expand_dims(tf.range(n), 0)", ["4 TFG101"]),
        ("def _g(x):\n    return tf.abs(x) / np.max(x)\ndef f(y):\n    return _g(y)", ["4 TFG101"]),
        (
            "def _g(x):\n    return tf.abs(x) / np.max(x)\ndef f(y):\n    return -tf.abs(_g(y.z))",
            ["4 TFG101"],
        ),
        ("class C(Base):\n    def _hook(self, x):\n        return tf.abs(x) / np.max(x)", ["5 TFG101"]),
        ("def f(n):\n    return [tf.zeros(t.shape) for t in tf.nest.flatten(n)]", ["4 TFG203"]),
        ("def make(k):\n    def f(x):\n        return tf.zeros(x.shape) * k\n    return f", ["5 TFG203"]),
        ("def _make(k):\n    def f(x):\n        return tf.zeros(x.shape) * k\n    return f", []),
        ("def f(*parts):\n    return tf.range(tf.reduce_max(parts)).numpy()", ["4 TFG102"]),
        ("def _g(b):\n    return np.max(tf.abs(b.x))\ndef f(b):\n    return _g(b)", ["4 TFG101"]),
        ("def f(b):\n    with tf.GradientTape():\n        float(tf.abs(b.x).numpy())", ["5 TFG102"]),
        (
            "def f(d):\n  for b in d:\n    with tf.GradientTape():\n      tf.abs(b.x).numpy()",
            [],
        ),
        ("def f(net, x):\n    y = net(x)\n    return tf.squeeze(y) * np.exp(y)", ["5 TFG101"]),
        ("def f(table, key):\n    y = table(key)\n    return tf.constant(y) * np.exp(y)", []),
        ("def f(x):\n    s = list(x.shape)\n    s[-1] = 1\n    return tf.zeros(s)", ["6 TFG203"]),
        ("def f(x):\n    s = list(x.shape)\n    s[0] = 1\n    return tf.zeros(s)", []),
        ("def _private(x):\n    return tf.abs(x) / np.max(x)", []),
        ("def for_arrays(x):\n    return np.zeros(x.shape[0]) + np.max(x)", []),
        ("def f(x, axes):\n    return tf.abs(x) / np.prod(axes)", []),
        ("def f(x, scale):\n    return tf.abs(x) * tf.sqrt(scale) * np.log(scale)", []),
        ("def f(x: np.ndarray):\n    return tf.abs(x) / np.max(x)", []),
        ("def f(state, a, b):\n    state[a, b]['k'] = tf.ones(3)\n    return state", []),
        ("def f(parts):\n    return tf.add_n(parts) + sum(part for part in parts)", []),
        ("def f(x):\n    return tf.abs(x) / float(len(x))", []),
        ("def f(x, *pair):\n    return tf.cond(tf.abs(x) > 1, lambda: pair, lambda: (x, -x))", []),
        ("def main(path):\n    print(tf.ones(3).numpy())", []),
    ],
)
def test_public_functions_that_compute_with_tensors_are_taken_to_be_traced(tmp_path, source, expected):
    folder = library(tmp_path, source)
    assert lines(folder, "--assume-traced") == expected
    assert lines(folder) == []


@pytest.mark.parametrize(
    ("source", "place", "evidence"),
    [
        ("def f(x):\n    return np.prod(tf.shape(x))", "4 TFG101", "reads a shape at run time"),
        (
            "def f(x):\n    return tf.cond(np.any(tf.abs(x) > 1), lambda: x, lambda: -x)",
            "4 TFG101",
            "control flow",
        ),
        (
            "def f(x):\n    tf.debugging.assert_rank(x, 2)\n    return np.max(tf.abs(x))",
            "5 TFG101",
            "assertions",
        ),
        (MIXED, "4 TFG203", "reads a shape at run time"),
        (
            "class C(tf.Module):\n    def __call__(self, x):\n        return np.max(tf.abs(x))",
            "5 TFG101",
            "calling a module",
        ),
        (
            "def g():\n  def f(y_true, y_pred):\n    return tf.abs(y_true) / y_pred.shape[0]\n  return f",
            "5 TFG203",
            "a Keras loss",
        ),
        ("from z import jit\n@jit\ndef _f(x):\n    return tf.zeros(x.shape)", "6 TFG203", "seems to trace"),
    ],
)
def test_a_helper_that_is_written_for_graphs_gets_a_warning(tmp_path, source, place, evidence):
    (finding,) = findings(library(tmp_path, source))
    assert f"{finding['location']['row']} {finding['code']}" == place
    assert finding["severity"] == "warning"
    assert evidence in json.dumps(finding["premises"])
    assert not finding["fix"] or finding["code"] == "TFG203" or finding["fix"]["applicability"] == "unsafe"


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n    return np.prod(tf.shape(x).numpy())",
        "def _show(x):\n    print(x)\ndef f(x):\n    _show(x)\n    return np.prod(tf.shape(x))",
        "def _f(x):\n    return np.prod(tf.shape(x))",
        "def f(y_true, y_pred):\n    return np.mean(y_true == y_pred)",
        "def f(y_true, y_pred, w):\n    return tf.abs(y_true - y_pred) * np.sqrt(w[:, 0])",
        "def f(x, check=False):\n    if check:\n        np.max(x)\n    return tf.shape(x)",
        "def f(x):\n    return tf.reshape(x, [tf.shape(x)[0], x.shape[1] * x.shape[-1]])",
        "def f(batch, kernel):\n    return tf.reshape(batch, [tf.shape(batch)[0], kernel.shape[0] * 2])",
        "def f(matrix):\n    return tf.reshape(matrix, [matrix.shape[0] * tf.shape(matrix)[1]])",
        "def f(x):\n    return tf.shape(x) if tf.is_tensor(x) else np.shape(x)",
        "@tf.autograph.experimental.do_not_convert\ndef f(x):\n    return np.prod(tf.shape(x))",
    ],
)
def test_eager_and_working_helpers_get_none(tmp_path, source):
    assert lines(library(tmp_path, source), "--show-unsure") == []


@pytest.mark.parametrize(
    "source",
    [
        "class C(tf.Module):\n    def f(self, x):\n        return np.max(tf.abs(x))",
        "def f(x):\n    with tf.name_scope('f'):\n        return np.max(tf.abs(x))",
        "def f(x):\n    y = tf.abs(x)\n    return np.max(y)\ndef size(x):\n    return tf.shape(x)[0]",
    ],
)
def test_weaker_signs_are_unsure_even_after_a_cached_run(tmp_path, source):
    folder = library(tmp_path, source)
    assert places(folder) == []
    assert places(folder, "--show-unsure") == ["lib/a.py:5 TFG101"]


def test_an_application_and_a_script_show_their_own_callers(tmp_path):
    assert lines(library(tmp_path / "application", MIXED, train=TRAINING)) == []
    script = f"{IMPORTS}{MIXED}\nf(tf.ones([2, 3]))\n"
    assert lines(write_project(tmp_path / "script", {"a.py": script})) == []


def test_a_traced_caller_that_shows_its_tensor_replaces_the_assumption(tmp_path):
    main = "import tensorflow as tf\nfrom lib.a import f\ntf.function(f)(tf.ones([2, 3]))\n"
    assert lines(library(tmp_path, MIXED, main=main)) == []


def test_a_test_that_traces_a_helper_is_evidence_and_its_sizes_settle_nothing(tmp_path):
    test = "import tensorflow as tf\nfrom lib.a import f\ndef test_f():\n    {}(tf.ones([2, 3]))\n"
    assert lines(library(tmp_path / "traced", FLATTEN, test_a=test.format("tf.function(f)"))) == ["4 TFG203"]
    assert lines(library(tmp_path / "eager", FLATTEN, test_a=test.format("f"))) == []


LAYER = "class L(tf.keras.layers.Layer):\n    def call(self, x):\n        return "


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (LAYER + "tf.reshape(x, [-1, x.shape[1] * 2])", ["5 TFG203"]),
        (LAYER + "tf.reshape(x, [-1, x.shape[-1] * 2])", []),
        (LAYER + "tf.ensure_shape(x, [None, 4, 2]) * x.shape[-1]", []),
        ("@tf.function\ndef f(x):\n    return tf.zeros(x.shape[0])", ["5 TFG203"]),
        ("@tf.function\ndef f(x):\n    return tf.zeros(x.shape[0])\nf(tf.ones([2]))", []),
        (
            "@tf.function(input_signature=[tf.TensorSpec([2])])\ndef f(x):\n    return tf.zeros(x.shape[0])",
            [],
        ),
        ("def f(x):\n    _, h, w, c = x.shape\n    return tf.zeros([tf.shape(x)[0], w])", ["5 TFG203"]),
        (LAYER + "tf.zeros(tf.map_fn(lambda row: row[::-1], x).shape[1])", ["5 TFG203"]),
        (LAYER + "x if len(x.shape) != 4 else tf.zeros(x.shape[2])", ["5 TFG203"]),
        (LAYER + "x if len(x.shape) != 3 else tf.zeros(x.shape[2])", []),
        (LAYER + "tf.zeros(x.nodes.shape)", ["5 TFG203"]),
        (LAYER + "tf.zeros(x.weights.shape) + tf.zeros(self.table.shape)", []),
        (LAYER + "tf.zeros(tf.abs(x.nodes).shape[1])", ["5 TFG203"]),
        ("@tf.function\ndef f(x):\n    a, b = x\n    return tf.zeros(b.shape[1])", ["6 TFG203"]),
        ("def f(ds):\n    return ds.map(lambda x: tf.zeros(x.shape[0]), num_parallel_calls=2)", ["4 TFG203"]),
    ],
)
def test_assume_dynamic_opens_the_dimensions_that_no_caller_shows(tmp_path, source, expected):
    folder = library(tmp_path, source)
    assert lines(folder) == []
    assert lines(folder, "--assume-dynamic") == expected


def test_assume_dynamic_is_a_setting_that_settles_the_premise(tmp_path):
    folder = library(tmp_path, LAYER + "tf.zeros(x.shape[0])")
    (folder / "tf-graphlint.toml").write_text("assume-dynamic = true\nassume-traced = true")
    assert [finding["severity"] for finding in findings(folder)] == ["error"]
    assert [finding["severity"] for finding in findings(folder, "--no-assume-dynamic")] == ["warning"]


def test_assume_dynamic_reaches_past_an_op_without_a_shape_rule(tmp_path):
    folder = library(tmp_path, LAYER + "tf.zeros(tf.transpose(x, self.order).shape[1])")
    assert (lines(folder), len(lines(folder, "--assume-dynamic"))) == ([], 1)


def test_a_parameter_is_a_tensor_if_what_is_computed_from_it_is_one(tmp_path):
    folder = library(tmp_path, "def f(x):\n    x = x * 2\n    return np.max(x) + tf.shape(x)[0]")
    assert lines(folder, "--assume-traced") == ["5 TFG101"]


def test_an_option_of_a_layer_hides_no_fault_of_the_batch(tmp_path):
    source = LAYER + "tf.zeros(x.shape[0]) if self.pads else x"
    assert [finding["severity"] for finding in findings(library(tmp_path, source))] == ["warning"]
    assert lines(library(tmp_path, source.replace("self.pads", "os.environ.get('PADS')"))) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def block(x):\n    return tf.keras.layers.Lambda(lambda v: np.sqrt(v))(x)", ["4 TFG101"]),
        ("def block(x):\n    return tf.keras.layers.Lambda(lambda v: tf.sqrt(v))(x)", []),
        ("def block(x):\n    return tf.keras.layers.Lambda(lambda v: np.sqrt(v), dynamic=True)(x)", []),
        (LAYER + "x * self.tied.get_weights()[0]", ["5 TFG111"]),
    ],
)
def test_what_a_layer_does_is_traced_whatever_it_is_given(tmp_path, source, expected):
    assert lines(library(tmp_path, source), "--target-tensorflow", "2.15") == expected


def test_a_model_may_be_compiled_with_an_optimizer_of_tensorflow_1(tmp_path):
    source = (
        "m = tf.keras.Sequential()\nm.compile(tf.compat.v1.train.AdamOptimizer(), 'mse')\nm.fit(np.ones(3))"
    )
    assert lines(library(tmp_path, source)) == []


def test_an_application_that_never_traces_a_layer_may_fetch_values_in_it(tmp_path):
    files = {"layers.py": f"{IMPORTS}{LAYER}tf.abs(x).numpy()\n", "train.py": TRAINING}
    assert places(write_project(tmp_path, files), "--no-cache") == []
    assert places(tmp_path, "--no-cache", "--show-unsure") == ["layers.py:5 TFG102"]


def test_a_library_that_trains_only_by_hand_gives_its_layers_no_open_batch(tmp_path):
    layer, by_hand = f"{LAYER}tf.zeros(x.shape)", {"lib/agent": "optimizer.apply_gradients(pairs)\n"}
    assert lines(library(tmp_path / "a", layer, **by_hand)) == []
    assert lines(tmp_path / "a", "--assume-traced") == ["5 TFG203"]
    assert lines(library(tmp_path / "b", layer, **by_hand, **{"lib/test_a": "m.fit(x)"})) == ["5 TFG203"]


def test_a_module_with_an_eager_loop_of_its_own_is_a_program(tmp_path):
    loop = "if __name__ == '__main__':\n    with tf.GradientTape():\n        L()(tf.ones([2, 2]))"
    assert lines(library(tmp_path, f"{LAYER}tf.zeros(x.shape)\n{loop}")) == []


def test_keras_2_may_come_through_another_library(tmp_path):
    source = "from gpflow.keras import tf_keras\n" + LAYER.replace("tf.keras", "tf_keras") + "np.sqrt(x)"
    assert lines(library(tmp_path, source)) == ["6 TFG101"]


def test_a_caller_that_may_reach_another_layer_hides_no_fault(tmp_path):
    user = (
        "import os, tensorflow as tf\nfrom lib.a import L\nclass M(tf.keras.layers.Layer):\n"
        "    def __init__(self):\n        self.inner = L() if os.getenv('L') else tf.keras.layers.ReLU()\n"
        "    def call(self, x):\n        return self.inner(x)\n"
    )
    assert lines(library(tmp_path, LAYER + "tf.zeros(x.shape[0])", user=user)) == ["5 TFG203"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x, n):\n    return tf.reshape(tf.abs(x), x.shape[:n] + [-1])",
        "def f(x):\n    return tf.expand_dims(tf.abs(x).shape[0], 0)",
        "def f(a, b: TensorLike):\n    b = tf.convert_to_tensor(b); return tf.zeros(b.shape[1])",
        "def f(x):\n    x = tf.abs(x); return range(x.shape[0] if tf.is_tensor(x) else len(x))",
    ],
)
def test_an_open_size_is_followed(tmp_path, source):
    assert lines(library(tmp_path, source), "--assume-traced", "--assume-dynamic") == ["4 TFG203"]


@pytest.mark.parametrize(
    "size",
    ["inputs[self.key].shape[0]", "inputs.shape[0] if isinstance(inputs, tf.Tensor) else len(inputs)"],
)
def test_the_batch_of_a_layer_stays_open_in_its_inputs(tmp_path, size):
    source = f"class L(tf.keras.layers.Layer):\n    def call(self, inputs):\n        return range({size})"
    assert lines(library(tmp_path, source), "--target-tensorflow", "2.15") == ["5 TFG203"]


def test_a_sum_of_shapes_can_be_asked_whether_it_is_fully_defined(tmp_path):
    source = "def f(x, like):\n    shape = like.shape[:2] + tf.abs(x).shape[1:]\n    y = tf.abs(like)\n"
    flags = ("--assume-traced", "--assume-dynamic")
    guarded = "    return tf.reshape(x, shape) if shape.is_fully_defined() else y"
    assert lines(library(tmp_path, source + guarded), *flags) == []
    assert lines(library(tmp_path, source + "    return tf.reshape(x, shape)"), *flags) == ["6 TFG203"]


WITH_OPTION = """
class Attention(tf.keras.layers.Layer):
    def __init__(self, span=None):
        super().__init__()
        self.span = span
    def call(self, x):
        if self.span:
            x = x * tf.ones(x.shape)
        return x
"""
USER = "import tensorflow as tf\nfrom lib.a import Attention\ntf.function(Attention({}))(tf.ones([2, 3]))\n"


@pytest.mark.parametrize(("span", "expected"), [("", ["10 TFG203"]), ("3", [])])
def test_only_a_caller_that_sets_an_option_settles_the_code_under_it(tmp_path, span, expected):
    apart = library(tmp_path / "apart", WITH_OPTION, **{"lib/user": USER.format(span)})
    together = library(tmp_path / "together", WITH_OPTION + USER.format(span).splitlines()[-1])
    assert lines(apart) == lines(together) == expected


def test_a_module_that_wraps_another_gets_batches(tmp_path):
    source = """
class Flat(six.with_metaclass(Meta, tf.Module)):
    def __call__(self, *args):
        return tf.reshape(self.inner(*args), tf.nest.flatten(args)[0].shape[:2])
"""
    assert lines(library(tmp_path, source)) == ["6 TFG203"]


def test_a_metric_with_graph_loops_and_no_variables_is_still_traced(tmp_path):
    source = """
class Count(tf.keras.metrics.Metric):
    def __init__(self):
        self.n = 0
    def update_state(self, y, p):
        _, self.n = tf.while_loop(lambda k, n: k < 3, lambda k, n: (k + 1, n + 1), (0, self.n))
"""
    assert lines(library(tmp_path, source)) == ["8 TFG404"]


@pytest.mark.parametrize(("given", "expected"), [("", ["7 TFG203"]), (", masked=True", [])])
def test_a_parameter_of_a_layer_is_an_option_too(tmp_path, given, expected):
    source = """
class Attention(tf.keras.layers.Layer):
    def call(self, x, masked=False):
        if masked:
            x = x * tf.ones(x.shape)
        return x
"""
    user = USER.format("").replace("3]))", f"3]){given})")
    assert lines(library(tmp_path, source, **{"lib/user": user})) == expected


def test_a_program_that_returns_its_loss_is_not_taken_to_be_traced(tmp_path):
    body = "    return tf.reduce_mean(tf.ones([steps])).numpy()"
    saves = "    tf.train.Checkpoint().save('a')\n"
    assert lines(library(tmp_path / "helper", f"def f(steps):\n{body}"), "--assume-traced") == ["4 TFG102"]
    assert lines(library(tmp_path / "program", f"def f(steps):\n{saves}{body}"), "--assume-traced") == []


def test_a_decorator_that_is_commented_out_speaks_against_tracing(tmp_path):
    assert lines(library(tmp_path / "plain", f"# Flattens.\n{MIXED}")) == ["5 TFG203"]
    assert lines(library(tmp_path / "off", f"# @tf.function\n{MIXED}")) == []


@pytest.mark.parametrize(("result", "expected"), [("x", []), ("spec", ["4 TFG203"])])
def test_a_spec_that_is_never_computed_with_is_no_tensor(tmp_path, result, expected):
    source = f"def f(x, spec):\n    return tf.reshape(tf.abs({result}), [spec.shape[0], -1]), tf.abs(x)"
    assert lines(library(tmp_path, source), "--assume-traced", "--assume-dynamic") == expected
