"""New code stands where the old did: with its brackets, its comments and lines that fit."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import notebook
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.text.render import Unrenderable, edits_for
from tf_graphlint.fixes.text.templates import Rewrite, code
from tf_graphlint.source import SourceFile

HEAD = "import tensorflow as tf\n"


def rendered(text: str, template: str) -> str:
    """Rewrites each call of `old`, whose arguments are the template's parts."""
    source = SourceFile.from_text("main.py", HEAD + text)
    calls = [
        n for n in ast.walk(source.tree) if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "old"
    ]
    rewrites = [Rewrite(Site(source, n), code(template, *(Site(source, a) for a in n.args))) for n in calls]
    return source.edited(edits_for(rewrites)).to_bytes().decode().removeprefix(HEAD)


def around(text: str, template: str) -> str:
    """Rewrites the last statement of a function, which is the template's part."""
    source = SourceFile.from_text("main.py", HEAD + text)
    site = Site(source, source.tree.body[-1].body[-1])
    return source.edited(edits_for([Rewrite(site, code(template, site))])).text.removeprefix(HEAD)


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
        ("y = old(\n    a,  # why\n)", "{tf}.abs({0})", "y = tf.abs(\n    a  # why\n)"),
        ("y = old(a,  # 1\n        b)", "g({1}, h({0}))", "y = g(\n    b,\n    h(a),  # 1\n)"),
        ("y = old(a,\n        b,  # unused\n)", "g({0})", "# unused\ny = g(a)"),
        ("y = old(f(a,\n          b))", "{tf}.abs({0})", "y = tf.abs(f(a, b))"),
        ("y = (old(a)).b", "g({0})", "y = g(a).b"),
        ("y = not(old(a))if(old(b))else c", "g({0})", "y = not(g(a))if(g(b))else c"),
        ("for i in[old(a)]: b", "g({0})", "for i in[g(a)]: b"),
        ("y = old(2).real", "{0}", "y = (2).real"),
        ("y = old(a < b, c)", "{0} & {1}", "y = (a < b) & c"),
        ("y = old(a & b)", "{0} == 0", "y = (a & b) == 0"),
        ("y = old(a * b)", "c + {0:atom}", "y = c + a * b"),
        ("y = old(*a)", "g(1, {0})", "y = g(1, *a)"),
        ("y = old(i for i in a)", "g({0}, 1)", "y = g((i for i in a), 1)"),
        ("y = old(_hole_0_, b)", "{1} - {0}", "y = b - _hole_0_"),
        ("y = old(a) + \\\n  b", "g({0})", "y = g(a) + \\\n  b"),
        ("if old(a): b; c = old(d)  # 1", "not {0}", "if not a: b; c = not d  # 1"),
        ("if a:\n\f\tb = old(c)\f", "g({0})", "if a:\n\f\tb = g(c)\f"),
        ("try: old(a)\nexcept E : b", "g({0})", "try: g(a)\nexcept E : b"),
        ("y = old(a), f'{b['k']}'", "g({0})", "y = g(a), f'{b['k']}'"),
        ("y = old((64, 32))", "{0}[::-1]", "y = (32, 64)"),
        ("y = old([w, s.h])", "g({0}[1], {0}[0])", "y = g(s.h, w)"),
        ("y = old((f(), g()))", "{0}[::-1]", "y = (f(), g())[::-1]"),
        ("y = old(3) * 2", "{0} - 4", "y = -1 * 2"),
        ("y = old(3 - 1) + (1, 2)[0]", "g({0})", "y = g(3 - 1) + (1, 2)[0]"),
        ("def f(a):\n    a = old(a)\n    return a", "{0}", "def f(a):\n    return a"),
        ("def f(a):\n    a = old(a)  # why\n    return a", "{0}", "def f(a):\n    # why\n    return a"),
        ("def f(a):\n    if c:\n        a = old(a)", "{0}", "def f(a):\n    if c:\n        pass"),
        ("class C:\n    a = old(a)\n    b = 1", "{0}", "class C:\n    a = a\n    b = 1"),
    ],
)
def test_the_meaning_is_kept(before: str, template: str, after: str) -> None:
    assert rendered(f"{before}\n", template) == f"{after}\n"


@pytest.mark.parametrize(
    ("before", "template"),
    [
        ("y = f'{old(a)=}'", "{tf}.abs({0})"),
        ("y = f'{old(a)}'", "g({0}, '\\n')"),
        ("if c: y = old(a, 1  # why\n    )", "{0}"),
        pytest.param(f"y = old({' or '.join('a' * 20_000)})", "g({0})", id="a chain that LibCST nests"),
    ],
)
def test_what_cannot_be_written_is_refused(before: str, template: str) -> None:
    with pytest.raises(Unrenderable):
        rendered(f"{before}\n", template)


def test_a_line_that_grows_too_long_breaks_at_its_outermost_call() -> None:
    first, second = "a" * 30, "b" * 30
    text = rendered(f"y = outer(old({first}), {second})\n", "{tf}.math.reciprocal_no_nan({0})")
    assert text == f"y = outer(\n    tf.math.reciprocal_no_nan({first}),\n    {second},\n)\n"


def test_arguments_that_share_a_line_part_before_one_of_them_breaks() -> None:
    name = "a" * 50
    text = rendered(f"y = outer(\n    old({name}), axis=-1\n)\n", "{tf}.math.reciprocal_no_nan({0})")
    assert text == f"y = outer(\n    tf.math.reciprocal_no_nan({name}),\n    axis=-1,\n)\n"


def test_a_sum_that_fills_a_line_breaks_at_its_operator_and_not_in_its_last_call() -> None:
    first, second = "a" * 40, "b" * 40
    text = rendered(f"y = outer(\n    {first} - old({second})\n)\n", "{tf}.math.reciprocal({0})")
    assert text == f"y = outer(\n    {first}\n    - tf.math.reciprocal({second})\n)\n"


def test_a_long_sum_breaks_at_its_operators() -> None:
    first, second = "a" * 32, "b" * 32
    text = rendered(f"y = old({first}) + old({second}) * 2\n", "{tf}.sqrt({0})")
    assert text == f"y = (\n    tf.sqrt({first})\n    + tf.sqrt({second}) * 2\n)\n"


def test_a_file_that_closes_brackets_on_the_last_line_goes_on_doing_so() -> None:
    name = "a" * 76
    text = rendered(f"f(\n    x)\ny = old({name})\n", "{tf}.sqrt({0})")
    assert text == f"f(\n    x)\ny = tf.sqrt(\n    {name})\n"


@pytest.mark.parametrize(
    ("before", "template", "after"),
    [
        ("\n  # 1\n  a = b  # 2", "c = d\n{0}\ne()", "\n  c = d\n  # 1\n  a = b  # 2\n  e()"),
        (
            "\n\ta = [\n\t\t'''\n\t''',\n\t]",
            "if c:\n    {0}",
            "\n\tif c:\n\t\ta = [\n\t\t\t'''\n\t''',\n\t\t]",
        ),
        (
            "\n  for a in b:\n       c()",
            "if d:\n    {0}\n\ne()",
            "\n  if d:\n    for a in b:\n         c()\n\n  e()",
        ),
        ("\n  # 1\n  @a\n  def g(): b", "@c\n{0}", "\n  # 1\n  @a\n  @c\n  def g(): b"),
        ("\n  a\n  b", "def g():\n    {0}\n\ng()", "\n  a\n\n  def g():\n    b\n\n  g()"),
        (" a; b", "c = d\n{0}", "\n    a\n    c = d\n    b"),
        (" a; b", "if c:\n    {0}", "\n    a\n    if c:\n        b"),
        ("\n  a.write(b)  # 1", "a = {0}", "\n  a = a.write(b)  # 1"),
    ],
)
def test_statements_take_their_comments_and_layout_along(before: str, template: str, after: str) -> None:
    assert around(f"def f():{before}\n", template) == f"def f():{after}\n"


def test_a_timed_statement_stays_on_its_line() -> None:
    source = SourceFile.from_text("main.ipynb", notebook(f"%time y = {'a' * 76}"))
    site = Site(source, source.tree.body[-1].value)
    after = source.edited(edits_for([Rewrite(site, code("function({0})", site))]))
    assert after.shown_text == f"%time y = function({'a' * 76})\n"


FORMS = [
    *(f"{{0}} {sign} {{1}}" for sign in ("+", "-", "*", "//", "**", "<<", "&", "|", "<", "and", "or")),
    *("-{0} % {1}", "not {0} in {1}", "{0}.a[{1}]", "{0}({1})", "{0} if {1} else c", "c if {0} else {1}"),
    *("lambda a, b={0}: {1}", "[*{0}, {1}]", "{{{0}: {1}}}", "({0}, {1})", "h({0} for i in {1})"),
    "a_function_with_a_long_name({0}, keyword={1})",
]
ATOMS = st.sampled_from(
    ["x", "'a, (é #'", "(y := z)", "f'{g(1, 2)}'", "[\n  b,  # c\n]", "f(a,\n  b)", "(a +\n b)"]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        lambda form, a, b: form.format(f"({a})", f"({b})"), st.sampled_from(FORMS), inner, inner
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(FORMS), st.sampled_from(FORMS), EXPRESSIONS, EXPRESSIONS, st.integers(1, 70))
def test_brackets_and_breaks_keep_the_tree(outer: str, template: str, a: str, b: str, width: int) -> None:
    before = f"{'y' * width} = {outer.format(*[f'old({a}, {b})'] * 2)}\n"
    meant = outer.format(*[f"({template.format(f'({a})', f'({b})')})"] * 2)
    after = rendered(before, template)
    assert ast.dump(ast.parse(after).body[0].value) == ast.dump(ast.parse(meant).body[0].value)
    assert after.count("# c") == before.count("# c")
