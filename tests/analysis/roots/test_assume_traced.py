"""`--assume-traced`, for libraries whose callers are elsewhere."""

import pytest

from tests.support.command import places
from tests.support.files import write_project

IMPORTS = "import numpy as np\nimport tensorflow as tf\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(x):\n    return tf.abs(x) / np.max(x)", ["lib.py:4 TFG101"]),
        ("def f(x):\n    return tf.reshape(x, [x.shape[0], -1])", ["lib.py:4 TFG203"]),
        ("class C:\n    def f(self, x):\n        return tf.nn.softmax(x).numpy()", ["lib.py:5 TFG102"]),
        ("def _private(x):\n    return tf.abs(x) / np.max(x)", []),
        ("def for_arrays(x):\n    return np.zeros(x.shape[0]) + np.max(x)", []),
        ("def f(x, axes):\n    return tf.abs(x) / np.prod(axes)", []),
        ("def f(x, scale=2.0):\n    return tf.abs(x) * tf.sqrt(scale) * np.log(scale)", []),
        ("def f(parts):\n    return tf.add_n(parts) + sum(part for part in parts)", []),
        ("def f(x):\n    return tf.abs(x) / float(len(x))", []),
    ],
)
def test_public_functions_that_apply_ops_are_taken_to_be_traced(tmp_path, source, expected):
    folder = write_project(tmp_path, {"lib.py": f"{IMPORTS}{source}\n"})
    assert places(folder, "--no-cache", "--assume-traced") == expected
    assert places(folder, "--no-cache") == []
