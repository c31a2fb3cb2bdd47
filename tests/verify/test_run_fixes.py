"""`check --fix --verify --run` under pytest, and `verify --run` on a script that dies in its fault."""

import contextlib
import importlib.metadata
import json
import shlex
import sys

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint.source import SourceFile
from tf_graphlint.verify.command_runner import CommandRunner, UserCommand, wanted_in
from tf_graphlint.verify.worker.run.messages import Question

pytestmark = pytest.mark.tensorflow

MODEL = """\
import numpy as np
import tensorflow as tf

class Scorer:
    def __init__(self, config):
        self.gain = tf.Variable(config["gain"])
        self.offset = np.float32(config["offset"])

    def right(self, batch):
        return np.tanh(batch["x"]) * self.gain + self.offset

    def wrong(self, x):
        return np.flipud(x) * self.gain

    def wrong_at_an_edge(self, x):
        return np.abs(x) * self.gain

    def saves(self, x):
        np.save("scores.npy", x)
        return np.exp(x)

    def uncalled(self, x):
        return np.sin(x)
"""
TESTS = """\
import tensorflow as tf
from model import Scorer

def test_scorer():
    scorer, x = Scorer({"gain": 2.0, "offset": 1}), tf.constant([[1.0, 2.0], [3.0, 4.0]])
    for value in scorer.right({"x": x}), scorer.wrong(x), scorer.wrong_at_an_edge(x), scorer.saves(x):
        assert value.shape == (2, 2)
"""
FIXES = {
    r"np\.tanh": "tf.tanh",
    r"np\.flipud\(x\)": "x[:, ::-1]",
    r"np\.abs": "tf.identity",
    r"np\.exp": "tf.exp",
    r"np\.sin": "tf.sin",
}


def test_fixes_are_tried_on_the_calls_of_a_test(tmp_path, monkeypatch):
    write_project(tmp_path, {"model.py": MODEL, "test_model.py": TESTS})
    use_scripted_engine(
        monkeypatch,
        lambda source: [each for old, new in FIXES.items() for each in replacing(source, old, new)],
    )
    command = shlex.join([sys.executable, "-m", "pytest", "-q", "test_model.py"])
    flags = ["--fix", "--verify", "--run", command]
    result = run(tmp_path, "check", *flags, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
    assert (tmp_path / "model.py").read_text() == MODEL.replace("np.tanh", "tf.tanh"), result.stderr
    said = {line.split("`")[1]: line for line in result.stderr.splitlines() if "left out" in line}
    assert "refuted" in said["Scorer.wrong"]
    assert "refuted" in said["Scorer.wrong_at_an_edge"]
    assert "negative" in said["Scorer.wrong_at_an_edge"]
    assert "a trial may write only" in said["Scorer.saves"]
    assert "the command never called it" in said["Scorer.uncalled"]
    assert "1 passed" in result.stderr


TRAIN = """\
import atexit
import numpy as np
import tensorflow as tf

class Flatten(tf.keras.layers.Layer):
    def call(self, x):
        return tf.reshape(x, [x.shape[0], 6])

def log(x):
    tf.print(x.shape)
    return x

def flip(x):
    return np.fliplr(x)

def after_the_fault(x):
    return tf.square(x)

@tf.function(input_signature=[tf.TensorSpec([None, 3])])
def step(x):
    return after_the_fault(flip(x))

atexit.register(lambda: record.write(" and closed"))
record = open("record.txt", "w")
record.write("begun")
log(Flatten()(tf.ones([2, 2, 3])))
step(tf.ones([2, 3]))
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), {"train.py": TRAIN})


@pytest.fixture(scope="module")
def died(project):
    """The stopped command answers any number of questions."""
    source = SourceFile.read(str(project / "train.py"))
    with CommandRunner(UserCommand([sys.executable, "train.py"])) as runner:
        with contextlib.chdir(project):
            runner.watch(wanted_in(source, ["Flatten.call", "log", "flip", "after_the_fault", "step"]))
        yield runner


@pytest.fixture
def confirm(project, died):
    return lambda name, goal: died.confirm(Question(str(project / "train.py"), name, goal))


@pytest.fixture
def sharing(died, monkeypatch):
    """Makes the commands use it too."""
    for module in ("verify", "check_run"):
        monkeypatch.setattr(
            f"tf_graphlint.cli.{module}.command_runner", lambda _: contextlib.nullcontext(died)
        )
    monkeypatch.setattr(died, "watch", lambda wanted: None)


def test_a_command_that_dies_has_saved_what_it_would(project, died):
    assert died.outcome == "died of `NotImplementedError`"
    assert (project / "record.txt").read_text() == "begun and closed"


def test_a_real_fix_is_tried_on_the_specs_of_the_call_that_died(project, sharing):
    result = run(project, "check", "--diff", "--verify", "--run", "python train.py")
    assert "Verified 1 function." in result.stderr
    assert "-    return np.fliplr(x)" in result.stdout


def test_verify_keeps_its_json(project, sharing):
    result = run(project, "verify", "train.py::flip", "--run", "x", "--no-xla", "--output-format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["version"], report["verdict"]) == (1, 1, "wrong")
    assert {cell["location"]["row"] for cell in report["cells"] if cell["status"] == "fails"} == {14}
    assert "The call was traced, so its specs stand for random values" in report["notes"]


def test_a_call_behind_the_fault_is_seen_too(confirm):
    assert confirm("after_the_fault", "function").status == "ready"


def test_each_goal_has_its_own_trial(confirm):
    has_keras3 = importlib.metadata.version("keras").startswith("3")

    assert confirm("log", "function").status == "ready"
    assert "not compilable" in confirm("log", "xla").detail
    assert confirm("Flatten.call", "function").status == "ready"
    on_keras3 = confirm("Flatten.call", "keras3")
    if has_keras3:
        assert (on_keras3.status, on_keras3.location.row) == ("blocked", 7)
    else:
        assert (on_keras3.status, on_keras3.detail) == ("unknown", "the command does not run on Keras 3")


def test_a_function_that_adds_layers_to_a_model_is_compared_eagerly(tmp_path):
    if not importlib.metadata.version("keras").startswith("3"):
        pytest.skip("Keras 2 takes an op on a Keras tensor")
    source = (
        "import keras\nimport tensorflow as tf\n"
        "def block(x):\n    return tf.reduce_sum(keras.layers.Dense(4)(x), axis=1)\n"
        "block(keras.Input((2, 3)))\n"
    )
    write_project(tmp_path, {"model.py": source}, 'target-tensorflow = "2.22"')
    command = f"{sys.executable} model.py"
    result = run(tmp_path, "check", "--fix", "--unsafe-fixes", "--verify", "--run", command)
    assert "Verified 1 function." in result.output
    assert "keras.ops.sum(" in (tmp_path / "model.py").read_text()


BUILDER = """\
import keras
import tensorflow as tf

def pooled(x):
    return tf.reduce_max(x, axis=1)

def build(width):
    inputs = keras.Input((4, 3))
    x = tf.abs(keras.layers.Dense(width)(inputs))
    return keras.Model(inputs, keras.layers.Dense(2)(pooled(x)))

build(5)
"""


@pytest.mark.parametrize(("reduction", "is_written"), [("max", True), ("min", False)])
def test_a_function_that_builds_a_model_is_compared_by_its_predictions(
    reduction, is_written, tmp_path, monkeypatch
):
    if not importlib.metadata.version("keras").startswith("3"):
        pytest.skip("Keras 2 takes an op on a Keras tensor")
    write_project(tmp_path, {"model.py": BUILDER}, 'target-tensorflow = "2.22"')
    fixes = {"tf.abs": "keras.ops.abs", "tf.reduce_max": f"keras.ops.{reduction}"}
    use_scripted_engine(
        monkeypatch, lambda source: [each for fix in fixes.items() for each in replacing(source, *fix)]
    )
    result = run(tmp_path, "check", "--fix", "--verify", "--run", f"{sys.executable} model.py")
    assert (f"keras.ops.{reduction}(" in (tmp_path / "model.py").read_text()) == is_written
    assert ("Verified 2 functions." if is_written else "refuted in `pooled`") in result.output


def test_a_method_that_has_been_traced_is_compared_as_it_is_written(tmp_path):
    source = (
        "import numpy as np\nimport tensorflow as tf\n"
        "class Net:\n    @tf.function\n    def step(self, x):\n        return np.tanh(x)\n"
        "net = Net()\nnet.step(tf.ones(3))\n"
    )
    write_project(tmp_path, {"model.py": source})
    result = run(tmp_path, "check", "--fix", "--verify", "--run", f"{sys.executable} model.py")
    assert "Verified 1 function." in result.output
    assert "tf.tanh(x)" in (tmp_path / "model.py").read_text()
