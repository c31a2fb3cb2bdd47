"""A helper runs once for equal arguments, and each of its callers still gets what it did."""

from itertools import permutations

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.snippets import assert_marks, findings

HELPERS = "def inner(x):\n    return np.abs(x)  # TFG101\ndef prep(x):\n    return inner(x)\n"


def traced(name, body="prep(x)"):
    return f"@tf.function\ndef {name}(x):\n    return {body}\n"


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_a_fault_stands_while_any_of_its_callers_does(order):
    library = HELPERS + "".join(map(traced, order))
    (found,) = findings("import lib\nlib.a(3.0)\nlib.c(3.0)", files={"lib.py": library})
    chain = [note.text for note in found.finding.chain]
    assert chain == ["`tf.function` traces `b`", "calls `prep`", "calls `inner`"]
    assert "an argument of `b`" in found.finding.notes[0].text
    assert not findings("import lib\nlib.a(3.0)\nlib.b(3.0)\nlib.c(3.0)", files={"lib.py": library})


@pytest.mark.parametrize("order", list(permutations(["prep(x)", "(lambda y: prep(y))(x)", "inner(x)"])))
def test_the_chain_is_the_shortest_whatever_the_order(order):
    (found,) = findings(HELPERS + traced("f", ", ".join(order)))
    assert [note.text for note in found.finding.chain] == ["`tf.function` traces `f`", "calls `inner`"]


CALLERS = {
    "state that a graph bakes in": (
        "RATE = 1.0\ndef scale(x):\n    return x * RATE  # TFG406\n"
        + traced("a", "scale(x)")
        + traced("b", "scale(x)"),
        ["a(tf.ones(1))", "b(tf.ones(1))"],
        "RATE = 2.0\nb(tf.ones(1))",
    ),
    "a side effect that only one caller always has": (
        "class Log: count = 0\nlog = Log()\nlog.count = int(input())\n"
        "def note():\n    log.count += 1  # TFG404\n"
        + traced("a", "note() if os.getenv('A') else x")
        + traced("b", "note()"),
        ["a(tf.ones(1))", "b(tf.ones(1))"],
        "",
    ),
}


@pytest.mark.parametrize("name", CALLERS)
def test_what_a_helper_does_to_a_trace_happens_in_each(name):
    definitions, calls, ending = CALLERS[name]
    for order in permutations(calls):
        assert_marks("\n".join([definitions, *order, ending]))


@pytest.mark.parametrize(
    ("other", "fixed"), [("flags.x", "tf.exp(_to_float(x))"), ("tf.ones(2)", "tf.exp(x)")]
)
def test_the_fix_for_an_unknown_dtype_serves_a_caller_that_shows_one(other, fixed, tmp_path):
    user = "import tensorflow as tf\nimport flags, lib\ntf.function(lambda x: lib.f(tf.abs(x)))({})\n"
    library = "import numpy as np\nimport tensorflow as tf\ndef f(x):\n    return np.exp(x)\n"
    write_project(
        tmp_path, {"lib.py": library, "a.py": user.format("tf.ones(3)"), "b.py": user.format(other)}
    )
    run(tmp_path, "check", "--fix", "--unsafe-fixes")
    assert f"return {fixed}\n" in (tmp_path / "lib.py").read_text()
