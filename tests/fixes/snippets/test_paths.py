import posixpath
from itertools import product
from typing import Any

import numpy as np
import pytest
import tensorflow as tf

from tests.fixes.snippets.support import assert_equal_when_traced
from tf_graphlint.fixes.snippets.paths import _path_basename, _path_dirname, _path_join, _path_splitext

pytestmark = pytest.mark.tensorflow

# Every path of up to five characters from an alphabet that holds each special case.
PATHS = ["".join(letters).encode() for length in range(6) for letters in product("/.a\né", repeat=length)]


def strings(values: Any) -> Any:
    return np.array(list(values), object)


@pytest.mark.parametrize(
    ("helper", "original"),
    [
        (_path_basename, posixpath.basename),
        (_path_dirname, posixpath.dirname),
        (lambda path: _path_splitext(path)[0], lambda path: posixpath.splitext(path)[0]),
        (lambda path: _path_splitext(path)[1], lambda path: posixpath.splitext(path)[1]),
    ],
)
def test_paths_split_as_in_python(helper: Any, original: Any) -> None:
    assert_equal_when_traced(helper, [strings(PATHS)], strings(map(original, PATHS)), xla=False)


def test_paths_join_as_in_python() -> None:
    triples = list(product([b"", b"/", b"a", b"a/", b"/a", b"a\n"], repeat=3))
    expected = strings(posixpath.join(*parts) for parts in triples)
    assert_equal_when_traced(_path_join, list(strings(triples).T), expected, xla=False)


def test_python_strings_mix_with_tensors() -> None:
    assert _path_join("masks", tf.constant(["a", "b"]), "c.png").numpy().tolist() == [
        b"masks/a/c.png",
        b"masks/b/c.png",
    ]
