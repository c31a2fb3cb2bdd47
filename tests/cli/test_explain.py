from __future__ import annotations

from pathlib import Path
from textwrap import dedent

import pytest

from tests.support.command import run
from tests.support.files import notebook, write_project
from tests.support.programs import CALLER_AND_CALLEE, FAULTY, FUNCTION, IMPORTS

TRACED = "Traced, converted by AutoGraph, not compiled by XLA"
EAGER = "Runs eagerly"


def explained(folder: Path, program: str, *flags: str) -> str:
    """What the command says of the line that ends in `# here`."""
    text = IMPORTS + dedent(program)
    write_project(folder, {"a.py": text})
    row = text[: text.index("# here")].count("\n") + 1
    result = run(folder, "explain", f"a.py:{row}", *flags)
    assert result.exit_code == 0, result.output
    return result.stdout


def headlines(output: str) -> list[str]:
    return [paragraph.partition("\n")[0] for paragraph in output.split("\n\n")[1:]]


def test_a_caller_in_another_file_overrules_the_assumed_call(tmp_path: Path) -> None:
    helper = IMPORTS + "\ndef flip(image):\n    return image\n"
    write_project(tmp_path, {**CALLER_AND_CALLEE, "augment.py": helper})
    output = run(tmp_path, "explain", "augment.py:5").stdout
    assert headlines(output) == [TRACED]
    assert "  train.py:5:" in output
    assert "`image` is a symbolic tensor of `float32` and shape `(4, 4, 3)`" in output

    (tmp_path / "train.py").unlink()
    output = run(tmp_path, "explain", "augment.py:5").stdout
    assert headlines(output) == [EAGER]
    assert "`image` is not known" in output
    assert "no caller in sight" in output


def test_each_context_has_a_paragraph(tmp_path: Path) -> None:
    program = """
        def double(x):
            return x * 2  # here

        double(np.zeros(3))
        double(1)
        tf.function(double, jit_compile=True)(tf.zeros([2]))
        tf.function(double, autograph=False)(tf.zeros([5], tf.int32))
    """
    output = explained(tmp_path, program, "--target-tensorflow", "2.15")
    assert headlines(output) == [
        "Traced, converted by AutoGraph, compiled by XLA",
        "Traced, not converted by AutoGraph, not compiled by XLA",
        EAGER,
    ]
    assert "`x` is a NumPy array of `float64` and shape `(3,)`\n    or `1`\n" in output
    assert "AutoGraph is off here" in output
    assert "TensorFlow 2.15 (set by --target-tensorflow)" in output


def test_a_name_is_shown_as_it_is_read_and_as_it_is_assigned(tmp_path: Path) -> None:
    program = """
        @tf.function(input_signature=[tf.TensorSpec([None, 3], tf.uint8)])
        def scale(x):
            x = tf.cast(x, tf.float32)  # here
            return x
    """
    output = explained(tmp_path, program)
    assert "`x` is a symbolic tensor of `uint8` and shape `(None, 3)`" in output
    assert "`x` becomes a symbolic tensor of `float32` and shape `(None, 3)`" in output
    assert "`tf`" not in output


def test_a_lambda_is_traced_on_a_line_that_runs_eagerly(tmp_path: Path) -> None:
    output = explained(tmp_path, "x = 1\ndata = tf.data.Dataset.range(4).map(lambda x: x + 1)  # here")
    assert headlines(output) == [TRACED, EAGER]
    assert "`x` is a symbolic tensor of `int64` and shape `()`" in output
    assert "`x` is `1`" not in output


def test_a_bridge_leads_back_to_eager_code(tmp_path: Path) -> None:
    program = """
        def load(number):  # here
            return number.numpy()

        tf.data.Dataset.range(4).map(lambda n: tf.py_function(load, [n], tf.int64))
    """
    output = explained(tmp_path, program)
    assert headlines(output) == [EAGER]
    assert "`tf.py_function` runs `load` eagerly" in output
    assert "`number` is an eager tensor of `int64`" in output


@pytest.mark.parametrize(
    ("program", "said", "unsaid"),
    [
        ("items = []\nprint(items)  # here\nitems.append(1)", "`items` is an empty list", "`1`"),
        ("x = 'a'\ny = [x for x in (1, 2)]  # here", "`y` becomes a list", "`'a'`"),
        ("n = 1\nif n:  # here\n    n = 2", "`n` is `1`", "`2`"),
        ("a, b = 1, 2\nprint(a,\n      b)  # here", "`b` is `2`", "`a`"),
        ("d = {'a': (1, None)}  # here", "a dictionary of {`'a'`: a tuple of [`1`; `None`]}", "not known"),
        ("class A:\n def __init__(s):\n  s.n = 3\n  print(s.n)  # here\nA()", "`s.n` is `3`", "not known"),
        ("v = tf.Variable([1.0])  # here", "`v` becomes a variable of `float32`", "symbolic"),
        ("s = '\\x1b[2J'  # here", "\\x1b[2J", "\x1b"),
    ],
)
def test_values(tmp_path: Path, program: str, said: str, unsaid: str) -> None:
    paragraphs = explained(tmp_path, program).partition("\n")[2]
    assert said in paragraphs
    assert unsaid not in paragraphs


@pytest.mark.parametrize("place", ["n.ipynb:3:3", "n.ipynb:cell 3:3:12"])
def test_a_notebook_takes_a_cell_and_a_row(tmp_path: Path, place: str) -> None:
    write_project(tmp_path, {"n.ipynb": notebook(IMPORTS, "markdown: words", FUNCTION, "def (")})
    output = run(tmp_path, "explain", place).stdout
    assert output.startswith("n.ipynb:cell 3:3 | return np.fliplr(image)\n")
    assert headlines(output) == [TRACED]


@pytest.mark.parametrize(
    ("place", "status", "message"),
    [
        ("a.py:3", 1, "no Python code on this line"),
        ("dead.py:3", 1, "No statement on this line was seen to run"),
        ("plain.py:1", 1, "uses TensorFlow"),
        ("a.py", 2, "write FILE:LINE"),
        ("a.py:0", 2, "there is no line 0"),
        ("a.py:8", 2, "a.py has 7 lines"),
        ("gone.py:1", 2, "gone.py: the file cannot be read"),
        ("broken.py:1", 2, "broken.py:2:"),
        ("n.ipynb:1", 2, "write FILE:CELL:ROW"),
        ("n.ipynb:1:1", 2, "no Python code in cell 1"),
        ("n.ipynb:2:3", 2, "cell 2 of n.ipynb has 2 lines"),
    ],
)
def test_a_place_with_nothing_to_explain(tmp_path: Path, place: str, status: int, message: str) -> None:
    files = {
        "a.py": FAULTY,
        "dead.py": "import tensorflow\nif False:\n    x = 1\n",
        "plain.py": "x = 1\n",
        "broken.py": "import tensorflow\ndef (\n",
        "n.ipynb": notebook("markdown: words", IMPORTS),
    }
    result = run(write_project(tmp_path, files), "explain", place)
    assert result.exit_code == status
    assert message in result.output
