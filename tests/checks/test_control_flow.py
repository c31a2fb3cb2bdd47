"""TFG3xx: control flow. Faulty cases come before their look-alikes."""

import pytest

from tests.support import snippets
from tests.support.cases import DENSE, functional, traced, unconverted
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
        unconverted("""
            for value in x:  # TFG302
                tf.print(value)
            """),
        unconverted("""
            for k in range(i):  # TFG302
                tf.print(k)
            """),
        traced("height, width, _ = tf.shape(image)  # TFG302"),
        traced("return [value * 2 for value in x]  # TFG302"),
        traced("return [k for k in range(i)]  # TFG302"),
        traced("""
            for k, value in enumerate(x):  # TFG302
                tf.print(k, value)
            """),
        traced("""
            for a, b in zip(x, x):  # TFG302
                tf.print(a, b)
            """),
        traced("return sum(x)  # TFG302"),
        traced("return max(x)  # TFG302"),
        traced("return list(x)  # TFG302"),
        traced("return list(reversed(x))  # TFG302"),
        traced("return s in x  # TFG302"),
        traced('return "a" in text  # TFG302'),
        traced("return [value for value in weight]  # TFG302", "weight = tf.Variable([1.0, 2.0])"),
        unconverted(
            """
            for value in weight:  # TFG302
                tf.print(value)
            """,
            "weight = tf.Variable([1.0, 2.0])",
        ),
        unconverted("""
            for k in range(tf.shape(x)[0]):  # TFG302 on 2.15
                tf.print(x[k])
            """),
        traced("a, b = tf.RaggedTensor.from_tensor(batch)  # TFG302"),
        traced("""
            for value in x:
                tf.print(value)
            """),
        traced("""
            for k in range(i):
                tf.print(k)
            """),
        traced("height, width, _ = image.shape"),
        traced("height, width, _ = tf.unstack(tf.shape(image))"),
        traced("return sum([s, s])"),
        traced("return [part * 2 for part in tf.split(x, 2)]"),
        traced(
            """
            for k, value in enumerate(numbers):
                tf.print(k, value)
            """,
            "numbers = tf.data.Dataset.range(3)",
        ),
        unconverted("""
            for k in range(x.shape[0]):
                tf.print(x[k])
            """),
        traced("return sorted(x)"),
        unconverted(
            """
            for value in numbers:
                tf.print(value)
                break
            """,
            "numbers = tf.data.Dataset.range(3)",
        ),
    ],
)
def test_tensor_iteration(source, holds):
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
        traced("x[0] = 1.0  # TFG304"),
        traced("batch[:, 0] *= 2  # TFG304"),
        traced("""
            totals = np.zeros(3)
            totals[0] = s  # TFG304
            """),
        traced("""
            totals = np.zeros(4)
            totals[:] = x  # TFG304
            """),
        traced("weight[0] = s  # TFG304", "weight = tf.Variable([1.0])"),
        traced("layer.weights[1][0] = s  # TFG304", DENSE),
        traced("""
            parts = [s, s]
            parts[0] = 1.0
            """),
        traced("""
            totals = np.zeros(3)
            totals[0] = x.shape[0]
            """),
        traced("weight[0].assign(s)", "weight = tf.Variable([1.0])"),
        traced("""
            features = {"a": x}
            features["b"] = s
            """),
        traced("""
            totals = np.empty(3, object)
            totals[0] = s
            """),
    ],
)
def test_item_assignment(source, holds):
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
        traced("""
            if s > 0:  # TFG306
                y = x
            return y
            """),
        traced("""
            y = None
            if s > 0:  # TFG306
                y = x
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = x
            else:
                y = ids
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = 1
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = s
            else:
                y = 0
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = 0
            else:
                y = s
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = 1
            else:
                y = 0.5
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                return x
            """),
        traced("""
            if s > 0:  # TFG306
                return
            return x
            """),
        traced("""
            if s > 0:  # TFG306
                return x
            return None
            """),
        traced("""
            if s > 0:  # TFG306
                return x
            return ids
            """),
        traced("""
            if s > 0:  # TFG306
                return s
            return 0
            """),
        traced("return x if s > 0 else None  # TFG306"),
        traced("return x if s > 0 else ids  # TFG306"),
        traced("return s if s > 0 else 0  # TFG306"),
        traced("""
            if s > 0:  # TFG306
                tf.print(s)
                return
            tf.print(x)
            """),
        traced("""
            if s > 0:  # TFG306
                return x
            else:
                return
            """),
        traced("""
            if s > 0:  # TFG306
                return
            else:
                return
            """),
        traced("""
            if s > 0:  # TFG306
                return
            tf.print(x)
            """),
        traced("""
            if s > 0:  # TFG306
                return None
            tf.print(x)
            return None
            """),
        traced("""
            if s > 0:  # TFG306
                return
            tf.print(x)
            return
            """),
        traced("""
            if s > 0:  # TFG306
                y = tf.cast(s, tf.float64)
            else:
                y = 0.0
            return y
            """),
        traced("""
            if s > 0:  # TFG306
                y = tf.cast(s, tf.int64)
            else:
                y = 0
            return y
            """),
        traced("""
            for value in x:
                last = value
            return last
            """),
        traced("""
            total = 0.0
            for value in x:
                total += value
            return total
            """),
        traced("""
            best = None
            for value in x:
                best = value
            return best
            """),
        traced("""
            if s > 0:
                y = x
                tf.print(y)
            """),
        traced("""
            y = x
            if s > 0:
                y = -x
            return y
            """),
        traced("""
            if s > 0:
                y = x
            else:
                y = batch
            return y
            """),
        traced("""
            if x.shape[0] > 0:
                y = x
            return y
            """),
        traced("""
            if s > 0:
                return x
            return -x
            """),
        traced("""
            if s > 0:
                y = s
            else:
                y = 0.0
            return y
            """),
        traced("""
            if os.getenv("MODE", "a") == "a":
                if s > 0:
                    return x
                return -x
            return None
            """),
        traced("return 1.0 if s > 0 else s"),
        traced("return x if x.shape[0] > 2 else None"),
    ],
)
def test_branch_mismatch(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("""
            found = tf.zeros([0])
            for value in x:
                found = tf.concat([found, [value]], 0)  # TFG307
            return found
            """),
        traced("""
            while s > 0:
                s, x = s - 1, x[1:]  # TFG307
            return x
            """),
        traced("""
            total = tf.constant(0.0)
            for row in batch:
                total = total + row  # TFG307
            return total
            """),
        traced("""
            found = tf.zeros([0])
            for k in range(4):
                found = tf.concat([found, [x[k]]], 0)
            return found
            """),
        traced("""
            total = tf.zeros([3])
            for row in batch:
                total = total + row
            return total
            """),
        traced("""
            found = tf.zeros([0])
            for value in x:
                tf.autograph.experimental.set_loop_options(shape_invariants=[(found, tf.TensorShape([None]))])
                found = tf.concat([found, [value]], 0)
            return found
            """),
    ],
)
def test_growing_loop_variable(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("""
            rows = []
            for row in batch:
                rows.append(row * 2)  # TFG308
            return tf.stack(rows)
            """),
        traced("""
            parts = []
            for k in range(i):
                parts.append(x[k])  # TFG308
            return parts
            """),
        traced("""
            parts = []
            for k in range(4):
                parts.append(x[k])
            return tf.stack(parts)
            """),
        traced("""
            for row in batch:
                parts = []
                parts.append(row)
                tf.print(tf.stack(parts))
            """),
    ],
)
def test_list_in_tensor_loop(source, holds):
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
