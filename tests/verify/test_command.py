"""What `tf-graphlint verify` prints, and why it cannot run."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.verify.support import GRAPH, ROWS
from tf_graphlint.cli.verify import verify as verify_command
from tf_graphlint.verify.command import verify

pytestmark = pytest.mark.tensorflow


@pytest.fixture
def run(shared_runner):
    return lambda *arguments: CliRunner().invoke(verify_command, arguments, catch_exceptions=False)


class TestOutput:
    @pytest.fixture(autouse=True)
    def files(self, write):
        write("old.py", "def flip(x):\n    print('noise')\n    return np.fliplr(x)")
        write("new.py", "def flip(x): return tf.reverse(x, [1])\ndef text(x): return tf.as_string(x)")

    def test_table(self, run):
        result = run("new.py::flip", "--input", "float32[?,3]", "--against", "old.py", "--device", "cpu")
        assert result.exit_code == 0
        lines = result.stdout.splitlines()
        assert lines[:3] == [
            "new.py::flip against old.py",
            "inputs: (float32[3,3]); (float32[8,3]); (float32[1,3])",
            "tolerance for float32: 1e-05 + 0.0001 * |expected|",
        ]
        assert "note: The gradient for `x` flows only in the rewrite" in lines[11:]
        assert lines[5:11] == [
            "eager                   same",
            "graph                   same",
            "graph, dynamic shapes   same",
            "xla                     same",
            "xla, dynamic shapes     same",
            "",
        ]

    def test_json_has_the_error_at_the_users_line(self, run):
        result = run("old.py::flip", "--input", *ROWS, "--no-xla", "--output-format", "json")
        answer = json.loads(result.stdout)
        assert (result.exit_code, answer["version"], answer["verdict"]) == (1, 1, "wrong")
        eager, graph, xla = answer["cells"][:3]
        assert (eager["status"], eager["detail"]) == ("not-run", "this is the reference")
        assert graph["detail"].startswith("NotImplementedError: Cannot convert a symbolic tf.Tensor")
        assert graph["location"] == {"filename": str(Path("old.py").resolve()), "row": 4, "cell": None}
        assert (xla["status"], xla["detail"]) == ("not-run", "not asked for")

    def test_code_that_is_not_meant_to_compile(self, run):
        result = run("new.py::text", "--input", *ROWS, "--device", "cpu")
        assert result.exit_code == 1
        assert "[xla] fails: new.py:3: not compilable: XLA has no kernel for `AsString`" in result.stdout
        assert run("new.py::text", "--input", *ROWS, "--no-xla").exit_code == 0

    def test_an_error_that_stops_everything_is_json_too(self, run):
        result = run("new.py::flop", "--output-format", "json")
        assert result.exit_code == 2
        assert json.loads(result.stdout)["error"].endswith("defines no `flop`: did you mean `flip`?")

    def test_messages_cannot_steer_the_terminal(self, run, write):
        write(
            "a.py",
            "def f(x):\n    if not tf.executing_eagerly(): raise ValueError('\\x1b]0;t\\x07')\n    return x",
        )
        assert "ValueError: \\x1b]0;t\\x07" in run("a.py::f", "--input", *ROWS, "--no-xla").stdout


@pytest.mark.parametrize(
    ("source", "function", "inputs", "cause"),
    [
        ("def f(x, mask, k=1): return x", "f", ROWS, "no input is known for `mask`"),
        ("def f(x): return x", "f", ROWS * 2, "the inputs do not fit `(x)`: too many"),
        ("def f(x): return x", "f", ["a.npy"], "cannot read the input"),
        ("def f(x: return", "f", ROWS, "a.py:2: "),
        ("f = 3", "f", ROWS, "`f` is not callable"),
        ("import absent\ndef f(x): return absent.g(x)", "f", ROWS, "No module named 'absent'"),
        ("import sys\nN = sys.exit(3)\ndef f(x): return N", "f", ROWS, "cannot load `f`: SystemExit: 3"),
        ("def f(x): return x[9]", "f", ROWS, "the reference fails eagerly with tensors on (float32[2,3])"),
        (
            "class A:\n def __init__(self, n): ...\n def f(self): ...",
            "A.f",
            [],
            "`FILE::A(ARGUMENTS).METHOD`",
        ),
        ("def make(n):\n def f(x): return x * n", "make.f", ROWS, "`f` needs `n`, an argument of `make`"),
        ("h = tf.keras.Sequential().fit(1)\ndef f(x): return h", "f", ROWS, "verifying never trains"),
    ],
)
def test_says_why_it_cannot_run(runner, write, source, function, inputs, cause):
    write("a.py", source)
    write("a.npy", "")
    report = verify(runner, f"a.py::{function}", inputs, options=GRAPH)
    assert report.exit_code == 2
    assert cause in report.error
