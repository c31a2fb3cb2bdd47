"""The assertion itself: when it compares nothing, its options, and what it leaves behind."""

import subprocess
import sys

import pytest
import tensorflow as tf

from tests.verify.asserting import IMAGE, rejects
from tf_graphlint.testing import assert_equivalent

pytestmark = pytest.mark.tensorflow


class TestNothingCompared:
    def test_a_failing_reference(self):
        rejects(
            "the reference fails eagerly .*ZeroDivisionError", tf.identity, IMAGE, reference=lambda x: 1 / 0
        )

    def test_no_result(self):
        rejects("returns nothing", lambda x: None, IMAGE)

    def test_a_result_of_another_kind(self):
        rejects("of type `object`", lambda x: object(), IMAGE)

    def test_only_the_reference_itself(self):
        rejects("eager: this is the reference", tf.square, tf.constant(IMAGE), modes=["eager"], device="cpu")

    @pytest.mark.parametrize("options", [{"modes": ["jit"]}, {"modes": []}, {"device": "tpu"}, {"atol": -1}])
    def test_bad_options(self, options):
        with pytest.raises(ValueError, match=next(iter(options))):
            assert_equivalent(tf.square, IMAGE, **options)


def test_tensor_float_32_is_off_during_the_comparison_only():
    enabled = tf.config.experimental.tensor_float_32_execution_enabled
    assert_equivalent(lambda: enabled(), reference=lambda: False, modes=["eager"])
    assert enabled()


def test_importing_the_assertion_does_not_import_tensorflow():
    code = "import sys, tf_graphlint.testing; print({'tensorflow', 'numpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
