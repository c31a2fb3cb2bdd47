"""Functions that traced code defines, and that nothing is seen to call."""

import pytest

from tests.support.command import findings
from tests.support.files import write_project

LAYER = """\
import numpy as np, tensorflow as tf, unseen
class Block(tf.keras.layers.Layer):
    def call(self, x):
        y = tf.abs(x)
        def body():
            {statement}
        {use}
"""


@pytest.mark.parametrize("use", ["return unseen.run(body)", "if x.shape[0] is not None: body()"])
@pytest.mark.parametrize(
    ("statement", "version", "expected"),
    [
        ("return y if tf.size(y) > 1 else -y", "2.15", []),
        ("return y if tf.size(y) > 1 else -y", "2.22", ["TFG301"]),
        ("return np.abs(y)", "2.15", ["TFG101"]),
    ],
)
def test_an_uncalled_closure_is_checked_as_a_part_of_its_trace(tmp_path, use, statement, version, expected):
    folder = write_project(tmp_path, {"a.py": LAYER.format(statement=statement, use=use)})
    found = findings(folder, "--target-tensorflow", version)
    assert [finding["code"] for finding in found] == expected
    for finding in found:
        assert finding["severity"] == "warning"
        assert finding["premises"][-1]["message"] == "something calls `body` while tracing"
        assert (finding["fix"] or {}).get("applicability") != "safe"
