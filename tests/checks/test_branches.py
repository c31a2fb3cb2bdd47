"""TFG306: what the branches of a tensor condition leave. Faulty cases come before their look-alikes."""

import pytest

from tests.support.cases import traced
from tests.support.snippets import findings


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
    "body",
    [
        "if ON:\n    if s > 0:  # TFG306\n        return x\n    x = x + 1\nreturn x * 2",
        "with tf.name_scope('a'):\n    if s > 0:  # TFG306\n        return x\nreturn x * 2",
        "if s > 9:\n    return x\nelif s < 0:  # TFG306\n    return -x\nreturn x * 2",
        "if ON:\n    if s > 0:  # TFG306\n        x = -x\n    else:\n        return x\nreturn x * 2",
        "if s > 0:  # TFG306\n    if not ON:\n        return x\nreturn x * 2",
        "for _ in tf.range(2):\n    if not ON:\n        return x  # TFG311\nreturn x * 2",
        "if ON:\n    if s > 0:\n        return x\n    return x + 1\nreturn x * 2",
        "if s > 9:\n    return x\nif s < 0:\n    return -x\nreturn x * 2",
        "if s > 9:\n    return x\nelif s < 0:\n    return -x\nelse:\n    return x * 2",
        "if s > 0:\n    if ON:\n        x = -x\n    return x\nreturn x * 2",
        "if not ON:\n    if s > 0:\n        return x\nreturn x * 2",
    ],
)
def test_an_early_return_is_matched_only_within_its_block(body, holds):
    holds(traced(body, "ON = True"))


@pytest.mark.parametrize(
    "body",
    [
        "return tf.cond(s > 0, lambda: s, lambda: 0)  # TFG306",
        "return tf.cond(s > 0, lambda: (x, x), lambda: x)  # TFG306",
        "return tf.cond(s > 0, true_fn=lambda: x, false_fn=lambda: None)  # TFG306",
        "return tf.case([(s > 0, lambda: x)], default=lambda: ids)  # TFG306",
        "return tf.switch_case(ids[0], [lambda: x, lambda: x, lambda: ids])  # TFG306",
        "return tf.cond(s > 0, lambda: s, lambda: 0.0)",
        "return tf.cond(s > 0, lambda: (x, ids), lambda: (-x, ids))",
        "tf.cond(s > 0, lambda: tf.print(x), lambda: False)\nreturn x",
        "tf.cond(s > 0, lambda: tf.print(x), tf.no_op)\nreturn x",
        "tf.cond(s > 0, lambda: tf.group(x), lambda: tf.constant(True))\nreturn x",
        "tf.cond(s > 0, lambda: tf.debugging.assert_positive(s), lambda: False)\nreturn x",
    ],
)
def test_the_functions_of_cond_have_to_match(body, holds):
    holds(traced(body))


def test_an_integer_times_a_float_says_nothing_of_a_branch():
    assert not findings(traced("return tf.cond(i > 0, lambda: 0.1 * i, lambda: 0.1)"))
