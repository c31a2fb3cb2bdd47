"""`check --fix --verify`."""

from dataclasses import replace

import pytest

from tests.support.command import run
from tests.support.scripted_engine import replacing, use_scripted_engine

pytestmark = pytest.mark.tensorflow

TRACED = "@tf.function(input_signature=[tf.TensorSpec([4, 4, 3])]{})\n"


@pytest.fixture
def check(shared_runner, tmp_path):
    return lambda *flags: run(tmp_path, "check", "--verify", *flags)


@pytest.fixture
def replacements(monkeypatch):
    """Fixes that the test dictates, since the real ones should never be wrong."""
    table = {}
    use_scripted_engine(
        monkeypatch,
        lambda source: [found for old, new in table.items() for found in replacing(source, old, new)],
    )
    return table


def test_real_fixes_are_confirmed_together_and_across_files(check, write):
    write(
        "train.py",
        "from turn import turn\ndata = tf.data.Dataset.from_tensors(tf.zeros([4, 6, 3])).map(turn)",
    )
    path = write("turn.py", "def turn(image):\n    return np.fliplr(image), np.flipud(image)\n")
    before = path.read_text()
    preview = check("--diff")
    assert (preview.exit_code, path.read_text()) == (1, before)
    result = check("--fix")
    assert (result.exit_code, result.stderr) == (0, "Verified 1 function.\n")
    assert "np.flip" not in path.read_text()


def test_a_wrong_fix_is_listed_and_not_written(check, write, replacements):
    traced = TRACED.format("")
    path = write(
        "a.py", f"{traced}def right(x): return np.fliplr(x)\n{traced}def wrong(x): return np.flipud(x)\n"
    )
    replacements.update({r"np\.fliplr\(x\)": "x[:, ::-1]", r"np\.flipud\(x\)": "x[..., ::-1]"})
    result = check("--fix", "--output-format", "concise")
    assert result.exit_code == 1
    assert "a.py: a fix was left out, as it was refuted in `wrong`: [eager; graph] differs" in result.stderr
    assert "x[:, ::-1]" in path.read_text()
    assert "np.flipud(x)" in path.read_text()


def test_a_fix_that_relied_on_an_untried_one_is_judged_again(check, write, replacements):
    outer = "def outer(x): return HIDDEN[0](x) + np.exp(x)"
    path = write(
        "a.py", f"def inner(x): return np.abs(x)\n{TRACED.format('')}{outer}\nHIDDEN = np.array([inner])\n"
    )
    before = path.read_text()
    replacements.update({r"np\.abs": "tf.abs", r"np\.exp": "tf.exp"})
    result = check("--fix")
    assert "not tried in `inner`: no input is known for `x`" in result.stderr
    assert "refuted in `outer`: [graph] fails: a.py:2: NotImplementedError" in result.stderr
    assert path.read_text() == before


@pytest.mark.parametrize(("option", "written"), [("", True), (", jit_compile=True", False)])
def test_xla_counts_only_where_it_is_used(check, write, replacements, option, written):
    path = write(
        "a.py", f"def inner(x): return np.abs(x)\n{TRACED.format(option)}def outer(x): return inner(x)\n"
    )
    replacements[r"np\.abs\(x\)"] = "tf.numpy_function(np.abs, [x], tf.float32)"
    result = check("--fix")
    assert ("numpy_function" in path.read_text(), "not compilable" in result.stderr) == (written, not written)


def test_eager_code_round_a_traced_lambda_is_run_as_it_stands(check, write, replacements):
    path = write(
        "a.py", "def main():\n    return np.sum(tf.function(lambda x: np.abs(x))(tf.ones(2)))\nmain()"
    )
    replacements[r"np\.abs"] = "np.fabs"
    assert "refuted in `main`: [graph] fails: a.py:3: NotImplementedError" in check("--fix").stderr
    replacements[r"np\.abs"] = "tf.abs"
    assert check("--fix").exit_code == 0
    assert "tf.abs" in path.read_text()


def test_a_fix_that_no_input_reaches_is_not_written(check, write, replacements):
    path = write("a.py", f"SIGNED = False\n{TRACED.format('')}def f(x): return np.abs(x) if SIGNED else x\n")
    replacements[r"np\.abs"] = "tf.exp"
    assert "not tried in `f`: no input reached the changed code `tf.exp(x)`" in check("--fix").stderr
    assert "np.abs" in path.read_text()


def test_a_fix_outside_any_function_is_not_tried(check, write, replacements):
    path = write("a.py", "data = tf.data.Dataset.range(3).map(lambda x: np.abs(x))\n")
    replacements[r"np\.abs"] = "tf.abs"
    assert "not tried: code outside any function" in check("--fix").stderr
    assert "np.abs" in path.read_text()


def test_nothing_is_written_without_tensorflow(write, replacements, tmp_path):
    path = write("a.py", f"{TRACED.format('')}def f(x): return np.abs(x)\n")
    replacements[r"np\.abs"] = "tf.abs"
    result = run(tmp_path, "check", "--fix", "--verify", "--python", "absent")
    assert (result.exit_code, "np.abs" in path.read_text()) == (2, True)
    assert "nothing was fixed: cannot start `absent`" in result.stderr


@pytest.mark.parametrize("flags", [["--verify"], ["--fix", "--python", "x"]])
def test_flags_that_would_do_nothing(tmp_path, flags):
    result = run(tmp_path, "check", *flags)
    assert (result.exit_code, "needs" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("caveats", "written"),
    [((), False), (("an empty input raises",), False), (("a NaN is skipped",), True)],
)
def test_only_a_difference_that_the_fix_names_is_let_through(check, write, monkeypatch, caveats, written):
    def fixes(source):
        found = replacing(source, r"np\.argmax\(x\)", "tf.argmax(x)")
        return [replace(each, fix=each.fix.with_caveats(*caveats)) for each in found]

    use_scripted_engine(monkeypatch, fixes)
    path = write(
        "a.py", "@tf.function(input_signature=[tf.TensorSpec([4])])\ndef f(x): return np.argmax(x)\n"
    )
    result = check("--fix", "--unsafe-fixes")
    assert ("tf.argmax" in path.read_text(), "the edge `nan`" in result.stderr) == (written, not written)


def test_a_decoded_image_is_never_empty(check, write, replacements):
    path = write(
        "a.py",
        "def f(x): return np.fliplr(x)\n"
        "tf.data.Dataset.from_tensors('').map(lambda text: tf.io.decode_png(text, 3)).map(f)\n",
    )
    replacements[r"np\.fliplr"] = "tf.image.flip_left_right"
    assert check("--fix").stderr == "Verified 1 function.\n"
    assert "flip_left_right" in path.read_text()
