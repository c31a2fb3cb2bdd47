"""Each rule has a page, whose examples are linted and run, and whose quoted errors are TensorFlow's own."""

import re
from pathlib import Path

import pytest

from tests.support import cases, snippets
from tests.support.claims import VERSIONS, assert_outcome, assert_well_worded, error_of
from tests.support.pages import EXAMPLE, Page, Quote, pages_of_checks
from tests.support.running import installed_version, run
from tf_graphlint.checks.registry import all_rules
from tf_graphlint.report.pages import page_of, search

# Only `ready --for tflite` reports TFG509, so its page is tested with that goal.
PAGES = [page for page in pages_of_checks() if str(page) != "TFG509"]
FAULTY_ONLY_ON = {
    "TFG112": "2.22",
    "TFG117": "2.22",
    "TFG503": "2.15",
    "TFG504": "2.22",
    "TFG510": "2.15",
    "TFG511": "2.22",
}
# Their errors take another process, minutes of recursion, or Addons where it cannot be installed.
NOT_RUN_HERE = ("TFG115", "TFG309", "TFG504", "TFG505")
LINES = [
    pytest.param(
        page, quote, id=f"{page}-{quote.cause}", marks=pytest.mark.unsampled if quote.version else []
    )
    for page in PAGES
    for quote in page.quotes
    if quote.cause != EXAMPLE and str(page) not in NOT_RUN_HERE
]


def versions_of(page: Page) -> tuple[str, ...]:
    return (FAULTY_ONLY_ON[str(page)],) if str(page) in FAULTY_ONLY_ON else VERSIONS


def program_of(quote: Quote) -> str:
    return (cases.traced if quote.converted else cases.unconverted)(quote.cause)


def assert_quoted_and_found(page: Page, quote: Quote, error: Exception | None) -> None:
    """A pasted error leads to its rule first, or at least to the rules that quote the same words."""
    pasted = f"{type(error).__name__}: {error}"
    assert quote.matches(pasted), pasted
    found = search(pasted)
    if str(page) != "TFG305":  # That error is the user's own.
        assert page.rule in found
        assert any(other.matches(pasted) or _alike(other, quote) for other in Page(found[0]).quotes), found


def _alike(first: Quote, second: Quote) -> bool:
    """Equal but for the names of tensors."""
    return len({re.sub(r"\(.*?\)|<.*?>", "", quote.text) for quote in (first, second)}) == 1


def test_rules_and_pages_match():
    files = sorted(path.name for path in (Path(__file__).parents[2] / "rules").iterdir())
    assert files == [f"{code}.md" for code in all_rules()]
    for rule in all_rules().values():
        assert page_of(rule).startswith(f"# {rule.name} ({rule.code})\n\n")
        assert "\n## Fix safety\n" in page_of(rule)
        assert ("This rule is off by default" in page_of(rule)) != rule.default


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_faulty_example_gets_just_its_rule_and_the_fixed_one_none(page: Page):
    for version in versions_of(page):
        [found] = snippets.findings(page.faulty, target=version, advice=str(page))
        assert found.finding.code == page.rule.code
        assert_well_worded(found.finding)
        assert snippets.codes(page.fixed, target=version, advice=str(page)) == []


@pytest.mark.parametrize(("page", "quote"), LINES)
def test_a_line_with_a_quoted_error_gets_the_rule(page: Page, quote: Quote):
    assert page.rule.code in snippets.codes(program_of(quote), target=quote.version or VERSIONS[-1])


def assert_prints_what_its_comments_say(example: str, printed: str) -> None:
    expected = re.findall(r"^ *print\(.*\)  # (.*)$", example, re.MULTILINE)
    assert printed.splitlines() == expected


@pytest.mark.tensorflow
@pytest.mark.parametrize("page", [page for page in PAGES if str(page) not in NOT_RUN_HERE], ids=str)
@pytest.mark.unsampled
def test_the_faulty_example_goes_wrong_as_the_page_says(page: Page, tmp_path, capsys):
    version = installed_version()
    if version not in versions_of(page):
        pytest.skip(f"it is no fault on TensorFlow {version}")
    error = error_of(page.faulty, tmp_path)
    [found] = snippets.findings(page.faulty, target=version, advice=str(page))
    assert_outcome([found.finding], error)
    quotes = [quote for quote in page.quotes if quote.cause == EXAMPLE and quote.version in (None, version)]
    if quotes:
        assert_quoted_and_found(page, quotes[0], error)
    else:
        assert error is None
        assert "print(" in page.faulty
        assert_prints_what_its_comments_say(page.faulty, capsys.readouterr().out)


@pytest.mark.tensorflow
@pytest.mark.parametrize("page", [page for page in PAGES if str(page) != "TFG505"], ids=str)
def test_the_fixed_example_works(page: Page, tmp_path, capsys, monkeypatch):
    if installed_version() not in versions_of(page):
        pytest.skip("it is written for the other version")
    monkeypatch.chdir(tmp_path)
    assert error_of(page.fixed, tmp_path) is None
    if "print(" in page.fixed:
        assert_prints_what_its_comments_say(page.fixed, capsys.readouterr().out)


@pytest.mark.tensorflow
@pytest.mark.parametrize(("page", "quote"), LINES)
def test_a_line_raises_the_error_that_is_quoted_for_it(page: Page, quote: Quote, tmp_path):
    if quote.version not in (None, installed_version()):
        pytest.skip(f"it is the error of TensorFlow {quote.version}")
    assert_quoted_and_found(page, quote, error_of(snippets.program(program_of(quote)), tmp_path))


@pytest.mark.tensorflow
def test_a_saved_bridge_fails_in_another_process(tmp_path):
    page = Page(all_rules()["TFG115"])
    errors = []
    for example in (page.faulty, page.fixed):
        enter = f"import os\nos.chdir({str(tmp_path)!r})\n"
        load = "import tensorflow as tf\ntf.saved_model.load('median')(tf.ones([3]))\n"
        (tmp_path / "save.py").write_text(enter + example)
        (tmp_path / "load.py").write_text(enter + load)
        assert run(tmp_path / "save.py").error is None
        errors.append(run(tmp_path / "load.py").error)
    assert page.quotes[0].matches(errors[0]), errors[0]
    assert search(errors[0])[0] == page.rule
    assert errors[1] is None


@pytest.mark.tensorflow
def test_a_nested_merge_call_fails(tmp_path):
    """In another process, since the error leaves the strategy on TensorFlow's stack."""
    page = Page(all_rules()["TFG505"])
    (tmp_path / "faulty.py").write_text(page.faulty)
    (tmp_path / "fixed.py").write_text(page.fixed)
    error = run(tmp_path / "faulty.py").error
    assert page.quotes[0].matches(error), error
    assert run(tmp_path / "fixed.py").error is None


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("len is not well defined", "TFG201"),
        ("Cannot convert a symbolic tf.Tensor", "TFG101"),
        ("'SymbolicTensor' object has no attribute 'numpy'", "TFG102"),
        ("Using a symbolic `tf.Tensor` as a Python `bool` is not allowed", "TFG301"),
        ("Iterating over a symbolic `tf.Tensor` is not allowed", "TFG302"),
        ("as_list() is not defined on an unknown TensorShape", "TFG204"),
        ("No gradients provided for any variable", "TFG114"),
        ("triggered tf.function retracing", "TFG410"),
        ("No module named 'keras.src.engine'", "TFG504"),
    ],
)
def test_a_few_words_of_an_error_lead_to_its_usual_cause_first(query, code):
    assert search(query)[0].code == code


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.code)
def test_a_name_and_a_summary_fit_the_list_of_rules(rule):
    assert re.fullmatch(r"[a-z]+(-[a-z]+)*", rule.name)
    assert re.fullmatch(r"[A-Z`].{20,90}[^.]", rule.summary)
