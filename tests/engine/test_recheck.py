"""The fixed code is analysed before a fix is offered, and a finding without a fix says why."""

import pytest

from tests.support.command import findings, run
from tests.support.files import write_project
from tests.support.rewriting import fixed, traced
from tf_graphlint.engine import release_runs
from tf_graphlint.fixes.api import REWRITERS, NoFix, replacing
from tf_graphlint.fixes.rewriters import load_rewriters
from tf_graphlint.fixes.text.templates import code

HEAD = "import numpy as np\nimport tensorflow as tf\n"
TARGET = ("--target-tensorflow", "2.22", "--no-cache")


def function(name, body):
    return f"@tf.function\ndef {name}(x):\n    {body}\n{name}(tf.ones(3))\n"


def good(number):
    return function(f"good{number}", "return np.abs(x)")


def bad(number):
    return function(f"bad{number}", "return np.square(x)")


@pytest.fixture
def analyses(monkeypatch):
    calls, analyse = [], release_runs.analyse
    monkeypatch.setattr(release_runs, "analyse", lambda *a, **k: calls.append(a) or analyse(*a, **k))
    return calls


@pytest.fixture
def square_becomes(monkeypatch):
    """Puts a rewriter of the test's own in charge of `np.square`."""
    load_rewriters()

    def install(template):
        def rewriter(fix_site):
            return replacing(
                fix_site.site, code(template, fix_site.site.at(fix_site.site.node.args[0])), "do"
            )

        monkeypatch.setitem(REWRITERS, "np.square", [rewriter])

    return install


def has_fix(folder, source):
    return [
        bool(each["fix"]) for each in findings(write_project(folder, {"main.py": HEAD + source}), *TARGET)
    ]


def report(folder, source):
    return run(write_project(folder, {"main.py": HEAD + source}), "check", *TARGET).stdout


def test_clean_code_is_analysed_once_and_all_fixes_share_one_more(tmp_path, analyses):
    assert has_fix(tmp_path, function("clean", "return tf.abs(x)")) == []
    assert len(analyses) == 1
    analyses.clear()
    assert has_fix(tmp_path, "".join(map(good, range(30)))) == [True] * 30
    assert len(analyses) == 2


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("np.square({0})", "would still fail: `np.square` cannot read"),
        ("np.not_a_function({0})", "would still fail"),
        ("{0} * {tf}.cast({0}, {tf}.float64)", "combines float32 with float64"),
        ("{tf}.size({0}) * 0.5", "combines int32 with a `float`"),
        ("[1] * {tf}.size({0})", "a tensor cannot repeat the list"),
    ],
)
def test_a_fix_that_leaves_a_fault_is_refused(tmp_path, square_becomes, template, reason):
    square_becomes(template)
    text = report(tmp_path, bad(0))
    assert "there is no fix, as the fixed code" in text
    assert reason in text
    assert "(main.py:5:12)" in text


def test_only_the_wrong_fixes_are_refused_in_a_few_analyses(tmp_path, square_becomes, analyses):
    square_becomes("np.not_a_function({0})")
    assert has_fix(tmp_path, "".join(good(n) + bad(n) for n in range(20))) == [True, False] * 20
    assert len(analyses) == 3


def test_a_fault_far_from_its_fix_is_traced_back(tmp_path, square_becomes):
    square_becomes("{tf}.cast({0}, {tf}.float64)")
    source = good(0) + bad(0) + good(1) + function("last", "return np.abs(x), x * y")
    source = source.replace("\nbad0(", "\ny = bad0(")
    assert has_fix(tmp_path, source) == [True, False, True, True]


def test_a_fault_that_was_there_before_costs_no_fix(tmp_path):
    source = function("f", "y = x * tf.cast(x, tf.int32)\n    np.not_a_function(y)\n    return np.abs(x)")
    assert has_fix(tmp_path, source.replace("function\n", "function(jit_compile=True)\n")) == [False, True]


def test_a_branch_of_a_helper_that_may_not_run_costs_no_fix(tmp_path):
    body = "return cv2.resize(image.numpy(), (3, 9), interpolation=cv2.INTER_CUBIC)"
    assert has_fix(tmp_path, traced(body, "import cv2")) == [True]


def test_a_fix_that_needs_a_second_one_stands(tmp_path, square_becomes):
    square_becomes("np.abs({0})")
    result = fixed(HEAD + bad(0), tmp_path, "2.22")
    assert "return tf.abs(x)" in result.text
    assert not result.remaining


def test_a_fix_is_no_safer_than_the_one_that_it_needs(tmp_path, square_becomes):
    square_becomes("{0} * np.random.rand()")
    assert "unsafe: the fixed code needs a second fix, and then" in report(tmp_path, bad(0))


def test_a_decorator_that_autograph_would_ignore_is_not_added(tmp_path):
    source = """
class Grow(tf.keras.layers.Layer):
    __factor = 2.0
    def call(self, x):
        while tf.reduce_sum(x) < 100:
            x = x * self.__factor
        return x
tf.keras.Sequential([Grow()]).predict(np.ones((2, 2)))
"""
    assert "the private name `__factor` keeps AutoGraph from converting `call`" in report(tmp_path, source)
    assert has_fix(tmp_path, source) == [False]


def test_a_rewriter_gives_its_reason_in_the_report_and_in_explain(tmp_path, monkeypatch):
    def rewriter(fix_site):
        raise NoFix("it is too early", fix_site.site)

    load_rewriters()
    monkeypatch.setitem(REWRITERS, "np.square", [rewriter])
    write_project(tmp_path, {"main.py": HEAD + bad(0).replace("function", "function(jit_compile=True)")})
    # The second check reads the cache.
    for command in (["check"], ["check"], ["explain", "main.py:5"]):
        assert "note: there is no fix, as it is too early (main.py:5:12)" in run(tmp_path, *command).stdout
    assert "no fix" not in run(tmp_path, "explain", "main.py:6").stdout


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return np.not_a_function(x)", "there is no rewrite for this call of `np.not_a_function`"),
        ("return np.not_a_function(np.abs(x))", "`np.not_a_function(np.abs(x))` has to change with it"),
        ("return [0.5] * len(batch)", "a list cannot get its length at run time"),
    ],
)
def test_reasons(tmp_path, body, reason):
    assert f"there is no fix, as {reason}" in report(tmp_path, traced(body, options="jit_compile=True"))
