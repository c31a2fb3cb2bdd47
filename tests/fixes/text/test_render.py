"""New code stands where the old did: with its brackets, its comments and lines that fit."""

import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.text.line_breaks import Style, fitted
from tf_graphlint.fixes.text.render import Unrenderable, edits_for
from tf_graphlint.fixes.text.templates import Rewrite, code
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import Settings

HEAD = "import tensorflow as tf\n"


def rendered(folder: Path, text: str, template: str) -> str:
    """Rewrites each call of `old`, whose arguments are the template's parts."""
    (folder / "main.py").write_text(HEAD + text)
    source = Workspace(Settings()).source(str(folder / "main.py"))
    calls = [n for n in ast.walk(source.tree) if isinstance(n, ast.Call) and ast.unparse(n.func) == "old"]
    rewrites = [Rewrite(Site(source, n), code(template, *(Site(source, a) for a in n.args))) for n in calls]
    return source.edited(edits_for(rewrites)).text.removeprefix(HEAD)


@pytest.mark.parametrize(
    ("before", "template", "after"),
    [
        ("y = old(a) * 2", "{0} + 1", "y = (a + 1) * 2"),
        ("y = old(a) + 2", "{0} * 3", "y = a * 3 + 2"),
        ("y = 2 / old(a)", "{0} * 3", "y = 2 / (a * 3)"),
        ("y = (old(a)) * 2", "{0} + 1", "y = (a + 1) * 2"),
        ("y = old(a)[0]", "-{0}", "y = (-a)[0]"),
        ("y = old(a + b)", "{0:atom}.shape", "y = (a + b).shape"),
        ("y = old(a) if c else d", "{0} if e else f", "y = (a if e else f) if c else d"),
        (
            "y = old(\n    a,\n    [\n        b,\n    ],\n)",
            "g({0}, {1})",
            "y = g(\n    a,\n    [\n        b,\n    ],\n)",
        ),
        ("y = old(old(a))", "{tf}.abs({0})", "y = tf.abs(tf.abs(a))"),
        ("y = old(a +\n    b)", "{0}", "y = (a +\n    b)"),
        ("y = f'{old(a):.2f} é {old(b)}'", "{tf}.abs({0})", "y = f'{tf.abs(a):.2f} é {tf.abs(b)}'"),
        ('y = f"{old(a)}"', '{0}["k"]', "y = f\"{a['k']}\""),
        ("y = old(\n    a,  # why\n)", "{tf}.abs({0})", "# why\ny = tf.abs(a)"),
    ],
)
def test_the_meaning_is_kept(before: str, template: str, after: str, tmp_path: Path) -> None:
    assert rendered(tmp_path, f"{before}\n", template) == f"{after}\n"


@pytest.mark.parametrize(
    ("before", "template"),
    [
        ("y = f'{old(a)=}'", "{tf}.abs({0})"),
        ("y = f'{old(a)}'", "g({0}, '\\n')"),
        ("if c: y = old(a,  # why\n    1)", "{0}"),
    ],
)
def test_what_cannot_be_written_is_refused(before: str, template: str, tmp_path: Path) -> None:
    with pytest.raises(Unrenderable):
        rendered(tmp_path, f"{before}\n", template)


def test_a_line_that_grows_too_long_breaks_at_its_outermost_call(tmp_path: Path) -> None:
    first, second = "a" * 30, "b" * 30
    text = rendered(tmp_path, f"y = outer(old({first}), {second})\n", "{tf}.math.reciprocal_no_nan({0})")
    assert text == f"y = outer(\n    tf.math.reciprocal_no_nan({first}),\n    {second},\n)\n"


ATOMS = st.sampled_from(
    ["x", "'a, (é'", "(1, 2)", "(y)", "lambda a, b: a", "f'{g(1, 2)}'", "h(i for i in z)"]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format, st.sampled_from(["f({}, key={})", "(g)({}, *[{}])", "f(({}),)[0] + f({})"]), inner, inner
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(EXPRESSIONS, st.integers(5, 60))
def test_breaking_lines_never_changes_an_expression(text: str, width: int) -> None:
    broken = fitted(text, "y = ", "", Style(width, "    "))
    assert ast.dump(ast.parse(f"y = {broken}")) == ast.dump(ast.parse(f"y = {text}"))
