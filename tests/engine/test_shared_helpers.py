"""A helper runs once for equal arguments, and each of its callers still gets what it did."""

from itertools import permutations

import pytest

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
