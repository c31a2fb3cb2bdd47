"""A declaration that would silently hide another one, or never be used, is an error."""

from dataclasses import replace

import pytest

from tf_graphlint.fixes import rewriters
from tf_graphlint.fixes.tables import argument_kinds
from tf_graphlint.fixes.tables.index import rows_by_callee
from tf_graphlint.fixes.tables.row import Row, absent, rank
from tf_graphlint.fixes.text import helper_source

FLIP = Row("np.flip", "m:data axis", "{tf}.reverse({m}, [0])", when=(rank("m", 1), absent("axis")))


@pytest.mark.parametrize(
    "change",
    [{}, {"template": "{m:atom}[::-1]"}, {"when": FLIP.when[::-1]}, {"exact": ()}],
)
def test_a_row_that_fits_only_where_an_earlier_one_does_is_refused(change):
    with pytest.raises(ValueError, match=r"`np\.flip` repeats an earlier row"):
        rows_by_callee([FLIP, replace(FLIP, callee="np.flipud", accepts="m:data"), replace(FLIP, **change)])


@pytest.mark.parametrize(
    "change",
    [
        {"accepts": "m:float axis"},
        {"when": (rank("m", 2),)},
        {"template": "{tf}.reverse({m}, [{axis}])"},
        {"choices": {"axis": {0: "0"}}},
        {"unsupported_dtypes": frozenset({"bool"})},
        {"xla": False},
    ],
)
def test_rows_with_other_conditions_are_kept_in_order(change):
    first = replace(FLIP, **change)
    assert rows_by_callee([first, FLIP]) == {"np.flip": [first, FLIP]}


def test_a_row_with_an_unknown_argument_kind_is_refused():
    with pytest.raises(ValueError, match=r"unknown argument kinds: \['dta'\]"):
        rows_by_callee([replace(FLIP, accepts="m:dta")])


def test_a_row_takes_only_the_arguments_of_its_function():
    with pytest.raises(ValueError, match=r"its signature lacks: \['axes'\]"):
        rows_by_callee([replace(FLIP, accepts="m:data axes")])


def test_an_argument_kind_is_declared_once():
    with pytest.raises(ValueError, match="`data` is declared twice"):
        argument_kinds._argument_kind("data")(lambda converted, arguments: None)
    with pytest.raises(ValueError, match="`common` is declared twice"):
        argument_kinds._each("common", "", lambda element: element)


@pytest.mark.parametrize("second", ["a.py", "b.py"])
def test_a_helper_is_defined_once(tmp_path, second):
    for name in ("a.py", second):
        with (tmp_path / name).open("a") as file:
            file.write("def _pad(x):\n    return x\n")
    with pytest.raises(ValueError, match=f"`_pad` is defined in a.py and in {second}"):
        helper_source.files_by_function(tmp_path)


def load_with(monkeypatch, *modules):
    """The modules in the order in which they are tried, if each has a rewriter for the same key."""

    def rewriter_in(module):
        def rewriter(fix_site):
            return None

        rewriter.__module__ = module
        return rewriter

    shared = [rewriter_in(module) for module in modules]
    monkeypatch.setattr(rewriters, "REWRITERS", {"np.flip": shared})
    rewriters.load_rewriters.__wrapped__()
    return [rewriter.__module__ for rewriter in shared]


def test_modules_that_share_a_key_need_a_precedence(monkeypatch):
    with pytest.raises(RuntimeError, match=r"rewrite `np\.flip`, so _PRECEDENCE must list \['flips'\]"):
        load_with(monkeypatch, "strings", "flips")


def test_the_precedence_orders_modules_that_share_a_key(monkeypatch):
    assert load_with(monkeypatch, "strings", "assertions") == ["assertions", "strings"]
    assert load_with(monkeypatch, "flips", "flips") == ["flips", "flips"]
