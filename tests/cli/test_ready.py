"""The `ready` command: its targets, output, exit statuses and fixes."""

import json

import pytest

from tests.support.command import run
from tests.support.files import write_project

LOSSES = """\
import tensorflow as tf

def shifted(x):
    return x - tf.reduce_mean(x).numpy()

def squared_error(y, prediction):
    return tf.reduce_mean(tf.square(shifted(y) - prediction))

def unrelated(x):
    return tf.abs(x) * tf.reduce_sum(x).numpy()
"""
TRAIN = """\
import random
import tensorflow as tf
from losses import squared_error

class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = tf.keras.layers.Dense(1)

    def call(self, x):
        return self.dense(x)

def log(loss):
    tf.print(tf.reduce_mean(loss))

def apply(function, x):
    return function(tf.abs(x))

def train_step(x, y):
    with tf.GradientTape() as tape:
        loss = squared_error(y, model(x + random.random()))
    weights = model.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    log(loss)

model, optimizer = Net(), tf.keras.optimizers.Adam()
for _ in range(10):
    train_step(tf.ones((4, 3)), tf.ones((4, 1)))
"""


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, {"losses.py": LOSSES, "train.py": TRAIN}, 'target-tensorflow = "2.22"')


def verdicts(folder, *arguments):
    result = run(folder, "ready", *arguments, "--output-format", "json")
    return {each["function"]: each for each in json.loads(result.stdout)}


def statuses(folder, *arguments):
    return {name: each["status"] for name, each in verdicts(folder, *arguments).items()}


def test_a_function_has_all_its_blockers_through_its_callees(project):
    step = verdicts(project, "train.py")["train_step"]
    assert (step["filename"], step["location"]) == (str(project / "train.py"), {"row": 19, "column": 1})
    assert (step["status"], step["confirmed"]) == ("blocked", False)
    assert [(each["code"], each["filename"]) for each in step["findings"]] == [
        ("TFG102", str(project / "losses.py")),
        ("TFG401", str(project / "train.py")),
    ]


def test_the_goal_decides(project):
    expected = {"train_step": "blocked", "Net.call": "ready", "log": "ready", "apply": "unknown"}
    assert statuses(project, "train.py") == expected
    assert statuses(project, "train.py", "--for", "xla") == expected | {"log": "blocked"}


@pytest.mark.parametrize(
    ("target", "status"),
    [("train.py::train_step", 1), ("train.py::Net", 0), ("train.py::Net::call", 0), ("train.py::apply", 0)],
)
def test_only_a_blocked_function_fails_the_run(project, target, status):
    assert run(project, "ready", target).exit_code == status


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("train.py::call", "train.py has no function or class `call`; did you mean `Net.call`?"),
        ("train.py::", "a function's name has to follow `::`"),
        (".::step", ". is a folder"),
        ("missing.py::step", "missing.py: no such file or folder"),
    ],
)
def test_a_wrong_target_is_named(project, target, message):
    result = run(project, "ready", target)
    assert result.exit_code == 2
    assert message in result.stderr
