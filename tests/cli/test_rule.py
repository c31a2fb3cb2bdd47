from pathlib import Path

from tests.support.command import run
from tf_graphlint.checks.registry import all_rules

TRACEBACK = """\
Traceback (most recent call last):
  File "train.py", line 9, in <module>
    dataset = dataset.map(flip)
NotImplementedError: in user code:

    File "train.py", line 6, in flip  *
        return np.fliplr(image)

    NotImplementedError: Cannot convert a symbolic tf.Tensor (args_0:0) to a numpy array. This error may
    indicate that you're trying to pass a Tensor to a NumPy call, which is not supported.
"""


def test_every_rule_is_listed(tmp_path: Path) -> None:
    listed = [line.split()[:2] for line in run(tmp_path, "rule").stdout.splitlines()]
    assert listed == [[rule.code, rule.name] for rule in all_rules().values()]


def test_a_page_is_found_by_code_or_name(tmp_path: Path) -> None:
    page = run(tmp_path, "rule", "tfg003").stdout
    assert page.startswith("# unused-suppression (TFG003)\n")
    assert run(tmp_path, "rule", "unused-suppression").stdout == page
    assert "\x1b[" in run(tmp_path, "rule", "TFG003", FORCE_COLOR="1").stdout


def test_a_name_of_one_word_shows_its_page(tmp_path: Path) -> None:
    assert run(tmp_path, "rule", "retracing").stdout.startswith("# retracing (TFG410)\n")


def test_a_dtype_is_searched_for_and_not_taken_for_a_code(tmp_path: Path) -> None:
    assert run(tmp_path, "rule", "float32").exit_code == 0


def test_an_unknown_rule_suggests_the_nearest(tmp_path: Path) -> None:
    result = run(tmp_path, "rule", "unused-supression")
    assert result.exit_code == 2
    assert "did you mean `unused-suppression`?" in result.stderr


def test_a_pasted_traceback_finds_its_rule(tmp_path: Path) -> None:
    assert "TFG101" in run(tmp_path, "rule", "-", stdin=TRACEBACK).stdout


def test_an_unrelated_error_finds_none(tmp_path: Path) -> None:
    result = run(tmp_path, "rule", "ConnectionError: the remote end hung up")
    assert (result.exit_code, result.stdout) == (1, "")


def test_a_few_words_find_the_page_that_has_them(tmp_path: Path) -> None:
    assert run(tmp_path, "rule", "git", "LFS", "pointer").stdout.startswith("TFG001  unreadable-file")
