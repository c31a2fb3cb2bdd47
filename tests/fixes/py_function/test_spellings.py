"""How a bridge is written, and that harmless spellings do not cost it."""

import ast
import re
from pathlib import Path
from textwrap import dedent, indent

import pyflakes.checker
import pytest

from tests.fixes.support import fixed

HEAD = """\
import random
import cv2
import numpy as np
import tensorflow as tf

SIZE = 32
PATHS = tf.data.Dataset.from_tensor_slices(["a"])
IMAGES = tf.data.Dataset.from_tensors(tf.ones([8, 8, 3]))
"""


def bridged(folder: Path, body: str, data: str = "PATHS", rest: str = ""):
    result = fixed(
        folder, f"{HEAD}def step(x):\n{indent(dedent(body).strip(), '    ')}\n{data}.map(step){rest}\n"
    )
    assert result.remaining == []
    assert "_run_in_python(" in result.own_text
    return result


SPELLINGS = {
    "plain": "x = x.numpy()\na = cv2.imread(x.decode(), 0)\nb = cv2.Canny(a, 1, 2)\nreturn tf.abs(b)",
    "hints": (
        "x: bytes = x.numpy()\na: np.ndarray = cv2.imread(x.decode(), 0)\n"
        "b: np.ndarray = cv2.Canny(a, 1, 2)\nreturn tf.abs(b)"
    ),
    "one line": "k = 0; x = x.numpy(); a = cv2.imread(x.decode(), k); b = cv2.Canny(a, 1, 2); tf.abs(b)",
    "closing semicolons": (
        "x = x.numpy();\na = cv2.imread(x.decode(), 0);  # grey\nb = cv2.Canny(a, 1, 2);\nreturn tf.abs(b);"
    ),
    "set_shape": (
        "x = x.numpy()\na = cv2.imread(x.decode(), 0)\nb = cv2.Canny(a, 1, 2)\n"
        "b.set_shape([4, 4])\nreturn tf.abs(b)"
    ),
}


@pytest.mark.parametrize("body", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_gets_the_same_bridge(body: str, tmp_path: Path) -> None:
    result = bridged(tmp_path, body)
    text = ast.unparse(ast.parse(result.own_text))
    assert result.caveats == []
    assert "b = _run_in_python(b_in_python, [x], tf.uint8, shape=[None, None], decode=False)" in text
    assert "return cv2.Canny(a, 1, 2)" in text
    assert not re.search(r"(?m)^ *x(: \w+)? = ", text)
    assert result.text.count("# grey") == body.count("# grey")


def test_a_later_set_shape_supplies_the_rank_that_a_file_hides(tmp_path: Path) -> None:
    body = """
        x = np.load(x)
        x.set_shape([4, 4, 3])
        return tf.image.resize(tf.cast(x, tf.float32), (2, 2))
        """
    assert "_run_in_python(np.load, [x], tf.float32)" in bridged(tmp_path, body, rest=".padded_batch(2)").text


def test_a_declared_size_follows_its_constant(tmp_path: Path) -> None:
    body = "return cv2.resize(x, (SIZE, 20), interpolation=cv2.INTER_LANCZOS4)"
    text = ast.unparse(ast.parse(bridged(tmp_path, body, "IMAGES").own_text))
    assert "x.dtype, shape=[20, SIZE, None])" in text


def test_channels_that_are_not_seen_make_it_unsafe(tmp_path: Path) -> None:
    body = "return cv2.medianBlur(tf.io.decode_png(x), 3)"
    assert any("several channels" in caveat for caveat in bridged(tmp_path, body).caveats)


def test_code_that_was_written_for_tensors_still_gets_them(tmp_path: Path) -> None:
    body = "(change,) = random.sample([darker, lambda y: 1 - y], 1)\nreturn change(x)"
    darker = "def darker(y):\n    return tf.ensure_shape(y, y.shape.as_list()) / 2\n"
    assert "fetch=False" in bridged(tmp_path, body, f"{darker}IMAGES").own_text


def test_a_module_without_tensorflow_gets_no_undefined_name(tmp_path: Path) -> None:
    source = """
        import cv2
        from tensorflow import data

        def step(path):
            return cv2.Canny(cv2.imread(path, 0), 1, 2)

        data.Dataset.list_files("*.png").map(step)
        """
    text = fixed(tmp_path, source).text
    assert "_run_in_python(" in text
    assert pyflakes.checker.Checker(ast.parse(text)).messages == []
