"""Where AutoGraph leaves a function as it is, and the loops that it refuses."""

import textwrap

import pytest

from tests.support import snippets

BLOCKERS = {
    "held.__hidden": "the private name `__hidden`",
    "get = lambda: held.__hidden": "the private name `__hidden`",
    "for _ in []: pass\nelse: pass": "the `else` of a `for` loop",
    "while False: pass\nelse: pass": "the `else` of a `while` loop",
    "def inner(): yield 1": "a `yield`",
    "match held:\n    case None: pass": "`match`",
    "abs(y := 1)": "`:=`",
}
HARMLESS = [
    "held.__class__",
    "__local = 1",
    "try: pass\nexcept KeyError: pass\nelse: pass",
    "list(item for item in [])",
    "match 1:\n    case 1: pass",
    "if y := 1: pass",
    "for _ in (y := [1]): pass",
]
STEP = "def step(x):\n    return x + 1 if x > 0 else x{}\n"


def beside(statement, mark=""):
    body = textwrap.indent(f"{statement}\nif x > 0:{mark}\n    x = x + 1\nreturn x", "    ")
    return (
        "class Held: pass\nheld = Held()\nheld.__hidden = 1\n"
        f"@tf.function\ndef run(x):\n{body}\nrun(tf.constant(1))\n"
    )


@pytest.mark.parametrize("statement", BLOCKERS)
def test_one_construct_leaves_the_whole_function_unconverted(holds, statement):
    holds(beside(statement, "  # TFG301"))


@pytest.mark.parametrize(("statement", "name"), BLOCKERS.items())
def test_the_finding_names_the_construct_and_points_at_it(statement, name):
    [found] = snippets.findings(beside(statement), target="2.22")
    [note] = [note for note in found.finding.notes if "AutoGraph" in note.text]
    assert f"{name} keeps AutoGraph from converting `run`" in note.text
    assert note.span.start < found.finding.span.start


@pytest.mark.parametrize("statement", HARMLESS)
def test_look_alikes_are_converted(holds, statement):
    holds(beside(statement))


def test_most_uses_of_the_walrus_stop_only_newer_releases(holds):
    holds(beside("z = (y := 1) + 1", "  # TFG301 on 2.22"))


@pytest.mark.parametrize(
    ("definitions", "body", "is_converted"),
    [
        ("", "with contextlib.nullcontext(step(x)): pass", False),
        ("", "with contextlib.nullcontext(): step(x)", True),
        ("@functools.lru_cache\ndef cached(): return step(tf.random.uniform([]))", "cached()", False),
        ("class A(unittest.TestCase):\n    def go(self, x): return step(x)", "A().go(x)", False),
        ("class A(unittest.TestCase):\n    @staticmethod\n    def go(x): return step(x)", "A().go(x)", True),
        ("class A(typing.NamedTuple):\n    def go(self, x): return step(x)", "A().go(x)", False),
        ("class A(collections.namedtuple('B', [])):\n    def go(s, x): return step(x)", "A().go(x)", True),
        ("", "step(x)\n    for _ in []: pass\n    else: pass", False),
        ("", "tf.function(step)(x)\n    for _ in []: pass\n    else: pass", True),
    ],
)
def test_callees(holds, definitions, body, is_converted):
    holds(
        "import collections, contextlib, functools, typing, unittest\n"
        + STEP.format("" if is_converted else "  # TFG301")
        + f"{definitions}\n@tf.function\ndef run(x):\n    {body}\nrun(tf.constant(1))\n"
    )


@pytest.mark.parametrize(
    "body",
    [
        "match x:  # TFG301\n    case 0: x += 1",
        "match mode:\n    case 'a' if x > 0: x += 1  # TFG301",
        "match mode:\n    case 'b' | 'c' if x > 0: x += 1",
        "match mode:\n    case 'a': pass\n    case _: x = x if x > 0 else -x",
        "for _ in range(3):\n    if x > 3: break  # TFG311",
        "for _ in range(3):\n    if x > 3: continue\n    x += 1",
        "for _ in range(3):\n    if x > 3: return x  # TFG311",
        "for n in range(2):\n    if n: break\n    if x > 3: continue",
        "for _ in tf.range(3):\n    if x > 3: break",
        "for _ in range(x):\n    if x > 3: break",
        "for _ in tf.range(3):\n    if x > 3: return x  # TFG311",
        "for _ in tf.range(3):\n    if x > 3: return x\n    else: return -x",
        "for _ in enumerate(tf.data.Dataset.range(2)):\n    if x > 3: break",
        "if x > 3:\n    for n in range(2):\n        if n: break",
        "while True:\n    x += 1\n    if x > 3: break  # TFG311",
        "while tf.constant(True):\n    x += 1\n    if x > 3: break",
        "total = 0\nwhile total < 3:  # TFG311\n    total += x",
        "total = 0\nwhile total < 3:\n    total += 1",
    ],
)
def test_cases_and_the_ends_of_loops(holds, body):
    block = textwrap.indent(body, "    ")
    holds(f"@tf.function\ndef run(x, mode):\n{block}\n    return x\nrun(tf.constant(1), 'a')\n")
