"""A group is fixed whole, and is rated by all that may happen to its values."""

import sys
import textwrap
from pathlib import Path

import pytest

from tests.fixes.support import found_in
from tf_graphlint.findings import Fix

HEAD = "import numpy as np\nimport tensorflow as tf\n"
FLIP = f"{HEAD}def flip(x):\n    return np.fliplr(x)\n"


def fixes_of(folder: Path, body: str) -> list[Fix | None]:
    """For the body of a traced function of `x`."""
    function = f"@tf.function\ndef f(x):\n{textwrap.indent(body, '    ')}\n"
    source = f"{HEAD}import library\n{function}f(tf.ones([2, 2]))\n"
    return [finding.fix for finding in found_in(folder, {"main.py": source})]


def test_findings_that_share_a_value_share_one_safe_fix(tmp_path: Path) -> None:
    first, second = fixes_of(tmp_path, "y = np.fliplr(x)\nreturn np.flipud(y)")
    assert first == second
    assert first.safe


LONG_CHAINS = ["y = np.fliplr(y)\n", "y = y + np.flipud(x)\n", "y = np.fliplr(np.flipud(y) + 1)\n"]


@pytest.mark.parametrize("link", LONG_CHAINS)
def test_a_long_chain_has_one_finding_a_line_and_one_fix(link: str, tmp_path: Path) -> None:
    fixes = fixes_of(tmp_path, f"y = np.fliplr(x)\n{link * 100}return y")
    (fix,) = set(fixes)
    assert len(fixes) == 101
    assert fix.safe


@pytest.mark.parametrize("link", LONG_CHAINS)
@pytest.mark.parametrize("end", ["library.kept = y", "return y.view_as_something()"])
def test_the_end_of_a_long_chain_counts_for_its_start(link: str, end: str, tmp_path: Path) -> None:
    fixes = fixes_of(tmp_path, f"y = np.fliplr(x)\n{link * 100}{end}")
    assert len(set(fixes)) == 1
    assert fixes[0] is None or not fixes[0].safe


def test_unrelated_findings_have_their_own_fixes(tmp_path: Path) -> None:
    first, second = fixes_of(tmp_path, "return np.fliplr(x), np.flipud(x)")
    assert first.edits != second.edits


@pytest.mark.parametrize(
    "body",
    [
        "return library.take(np.fliplr(x))",
        "return library.take({'x': np.fliplr(x)})",
        "return library.take(options={'x': [np.fliplr(x)]})",
        "return np.fliplr(x).view_as_something()",
        "y = library.make()\nif library.flag:\n    y = np.fliplr(x)\nreturn y.ptp()",
        "library.kept = np.fliplr(x)",
    ],
)
def test_a_value_that_goes_out_of_sight_has_no_safe_rewrite(body: str, tmp_path: Path) -> None:
    (fix,) = fixes_of(tmp_path, body)
    assert fix is None or not fix.safe


def test_a_loop_that_fills_a_list_is_not_safely_made_a_tensor_loop(tmp_path: Path) -> None:
    body = "rows = []\nfor i in range(tf.where(x).shape[0]):\n    rows.append(x[i])\nreturn rows"
    fixes = fixes_of(tmp_path, body)
    assert fixes
    assert not any(fix and fix.safe for fix in fixes)


def test_a_fix_is_unsafe_if_the_analysis_was_cut_short(tmp_path: Path) -> None:
    chain = "".join(f"def f{depth}(x):\n    return f{depth + 1}(tf.abs(x))\n" for depth in range(120))
    source = f"{FLIP}{chain}def f120(x):\n    return flip(x)\n"
    calls = "tf.function(flip)(tf.ones([2, 2]))\ntf.function(f0)(tf.ones([2, 2]))\n"
    (fix,) = [finding.fix for finding in found_in(tmp_path, {"main.py": source + calls}) if finding.fix]
    assert any("cut short" in caveat for caveat in fix.caveats)


def test_a_fix_that_one_unit_disputes_is_withdrawn_from_its_whole_group(tmp_path: Path) -> None:
    use = f"{HEAD}from shared import flip\n"
    files = {
        "shared.py": FLIP,
        "plain.py": f"{use}tf.function(lambda x: flip(np.flipud(x)))(tf.ones([2, 2]))\n",
        "other.py": f"{use}tf.function(lambda x: flip(x).unheard_of())(tf.ones([2, 2]))\n",
    }
    findings = found_in(tmp_path, files)
    assert len(findings) == 2
    assert not any(finding.fix for finding in findings)


def test_an_eager_caller_in_another_file_rules_a_fix_out(tmp_path: Path) -> None:
    files = {
        "shared.py": f"{FLIP}tf.function(flip)(tf.ones([2, 2]))\n",
        "eager.py": f"{HEAD}from shared import flip\nflip(np.ones((2, 2))).tofile('x')\n",
    }
    (finding,) = found_in(tmp_path, files)
    assert finding.fix is None


def steps_of_planning(folder: Path, text: str, package: str = "fixes") -> int:
    """The calls made in a package, which stand for time and do not vary."""
    steps = 0

    def count(frame, event, argument) -> None:
        nonlocal steps
        steps += package in frame.f_code.co_filename

    sys.setprofile(count)
    try:
        assert all(finding.fix for finding in found_in(folder, {"main.py": text}))
    finally:
        sys.setprofile(None)
    return steps


@pytest.mark.parametrize("call", ["np.fliplr(x)", "ndimage.median_filter(x, 3)"])
@pytest.mark.parametrize("in_one_function", [False, True])
@pytest.mark.sample(newest=4)
def test_planning_is_linear_in_the_findings(call: str, in_one_function: bool, tmp_path: Path) -> None:
    def program(count: int) -> str:
        statement, header = f"    x = tf.abs({call})\n", "@tf.function\ndef f{0}(x):\n"
        bodies = [statement * count] if in_one_function else [statement] * count
        functions = (
            f"{header}{body}    return x\nf{{0}}(tf.ones([2, 2]))\n".format(n)
            for n, body in enumerate(bodies)
        )
        return f"{HEAD}from scipy import ndimage\n{''.join(functions)}"

    _, few, many = (steps_of_planning(tmp_path, program(count)) for count in (1, 3, 30))
    assert many <= 12 * few


@pytest.mark.parametrize("link", [*LONG_CHAINS, "x = tf.abs(x) + np.abs(y)\n"])
@pytest.mark.sample(newest=2)
def test_a_run_is_linear_in_the_findings_that_share_a_fix(link: str, tmp_path: Path) -> None:
    def program(count: int) -> str:
        body = textwrap.indent(f"y = np.fliplr(x)\n{link * count}return x, y\n", "    ")
        return f"{HEAD}@tf.function\ndef f(x):\n{body}f(tf.ones([2, 2]))\n"

    _, few, many = (steps_of_planning(tmp_path, program(count), "tf_graphlint") for count in (1, 40, 400))
    assert many <= 12 * few


def test_a_row_is_not_asked_about_an_argument_that_the_call_lacks(tmp_path: Path) -> None:
    body = "a = x.numpy(); b = a.astype(bool); both = [a, b]; both[0] += 1".replace("; ", "\n    ")
    traced = "tf.function(f, input_signature=[tf.TensorSpec([None])])"
    source = f"{HEAD}def f(x):\n    {body}\n    c = np.around(b)\n    return c\ntraced = {traced}\n"
    assert len(found_in(tmp_path, {"main.py": source})) == 3
