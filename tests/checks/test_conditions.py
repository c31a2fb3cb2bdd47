"""TFG3xx: what may depend on a tensor condition. Faulty cases come before their look-alikes."""

import pytest

from tests.support import snippets
from tests.support.cases import functional, traced, unconverted
from tests.support.claims import error_of


@pytest.mark.parametrize(
    "source",
    [
        unconverted("""
            if s > 0:  # TFG301
                return s
            """),
        unconverted("""
            while s > 0:  # TFG301
                s -= 1
            """),
        unconverted("return s > 0 and i > 0  # TFG301"),
        unconverted("return not s > 0  # TFG301"),
        unconverted("return 0 < s < 2  # TFG301"),
        traced("return bool(s > 0)  # TFG301"),
        traced("return max(s, 1.0)  # TFG301"),
        traced("return min([s, s])  # TFG301"),
        traced("return i in [1, 2]  # TFG301"),
        traced("return [1, 2].index(i)  # TFG301"),
        traced("return any([s > 0, s < 0])  # TFG301"),
        traced("return [k for k in range(3) if k > i]  # TFG301"),
        traced("""
            if x > 0:  # TFG301
                x = -x
            return x
            """),
        traced("""
            if batch > 0:  # TFG301
                batch = -batch
            return batch
            """),
        traced("return x if x > 0 else -x  # TFG301"),
        traced("""
            while x > 0:  # TFG301
                x -= 1
            return x
            """),
        traced("""
            if i:  # TFG301
                x = -x
            return x
            """),
        traced("""
            if s:  # TFG301
                x = -x
            return x
            """),
        traced("""
            if text:  # TFG301
                x = -x
            return x
            """),
        traced("""
            while i:  # TFG301
                i -= 1
            return i
            """),
        traced("return x if i else -x  # TFG301"),
        traced("return not i  # TFG301"),
        traced("return i and s > 0  # TFG301"),
        traced("return s or 1.0  # TFG301"),
        traced("""
            if len(batch):  # TFG301
                batch = -batch
            return batch
            """),
        traced("""
            if tf.size(batch):  # TFG301
                batch = -batch
            return batch
            """),
        traced("""
            if i % 2:  # TFG301
                x = -x
            return x
            """),
        traced("return (x > 0) and (x < 3)  # TFG301"),
        unconverted(
            """
            if flag:  # TFG301
                return x
            """,
            "flag = tf.Variable(True)",
        ),
        unconverted("""
            if tf.constant(True):  # TFG301
                return x
            """),
        functional("""
            if inputs[0, 0] > 0:  # TFG301
                pass
            """),
        traced("""
            if x[:2] > 0:  # TFG301
                x = -x
            return x
            """),
        traced(
            """
            if flag:  # TFG301
                x = -x
            return x
            """,
            "flag = tf.Variable(1)",
        ),
        traced("return not s  # TFG301"),
        traced("""
            if len(batch) and s > 0:  # TFG301
                batch = -batch
            return batch
            """),
        traced("""
            if x[:1] > 0:
                x = -x
            return x
            """),
        traced("""
            while x[:1] > 0:
                x -= 1
            return x
            """),
        traced("return not x > 0"),
        traced("""
            if s > 0 and not i > 0:
                x = -x
            return x
            """),
        traced("""
            while s > 0:
                s -= 1
            return s
            """),
        unconverted("""
            if x is not None and x.shape.rank == 1:
                return x
            """),
        unconverted("""
            if x.dtype == tf.float32:
                return x
            """),
        traced("return max(x.shape[0], 1)"),
        traced("return x.dtype in [tf.float32, tf.float64]"),
        unconverted(
            """
            if flag:
                return x
            """,
            "flag = tf.constant(True)",
        ),
        traced("return max([s])"),
        traced("return (s > 0) & (i > 0)"),
    ],
)
def test_tensor_condition(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("assert s > 0  # TFG303"),
        traced('assert tf.shape(batch)[0] == 2, "two rows"  # TFG303'),
        traced("assert len(batch) == 2  # TFG303"),
        traced("assert x.shape[0] == 4"),
        traced("assert len(x) == 4"),
        traced("assert x is not None and x.dtype == tf.float32"),
        traced("tf.debugging.assert_positive(s)"),
    ],
)
def test_assert_on_tensor(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("""
            if s < 0:
                raise ValueError("negative")  # TFG305
            """),
        traced("""
            if len(batch) != 2:
                raise ValueError("not two rows")  # TFG305
            """),
        traced("""
            if s > 0:
                return s
            raise ValueError("negative")  # TFG305
            """),
        traced("""
            if len(x) != 4:
                raise ValueError("not four")
            """),
        traced("""
            if x.shape.rank != 1:
                raise ValueError("not a vector")
            """),
        traced("""
            if s < 0:
                if x.dtype != tf.float32:
                    raise TypeError("not float")
            """),
        traced("""
            if os.getenv("MODE", "a") == "a":
                if s > 0:
                    return x
                return -x
            raise ValueError("unknown mode")
            """),
    ],
)
def test_raise_under_tensor_condition(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced(
            "return power(x, 3)",
            """
            def power(base, n):
                return base * power(base, n - 1) if n > 0 else 1.0
            """,
        ),
        traced(
            "return flatten(image)",
            """
            def flatten(t):
                return flatten(t[0]) if t.shape.rank > 1 else t
            """,
        ),
    ],
)
def test_recursion_on_tensor(source, holds):
    holds(source)


ENDLESS_RECURSION = """
depths = []
def count(n):
    depths.append(n)
    if len(depths) > 5:
        raise KeyError("past the base case")
    return count(n - 1) + 1 if n > 0 else 0
"""


def test_a_recursion_that_only_a_tensor_would_end_is_reported():
    setup = "def count(n):\n    return count(n - 1) + 1 if n > 0 else 0  # TFG309"
    snippets.assert_marks(traced("return count(i)", setup))


@pytest.mark.tensorflow
def test_tracing_recurses_past_the_base_case(tmp_path):
    """It is cut short, since AutoGraph may take minutes to give up."""
    error = error_of(snippets.program(traced("return count(i)", ENDLESS_RECURSION)), tmp_path)
    assert "past the base case" in str(error)
