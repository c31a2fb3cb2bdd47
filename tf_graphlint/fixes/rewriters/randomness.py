"""Python's random numbers as ops of `tf.random`."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Draw
from tf_graphlint.analysis.structures import integer
from tf_graphlint.fixes.code import Part, code
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing

_OTHER_GENERATOR = "the numbers come from TensorFlow's generator, which Python's seed does not set"


@mends("random.randint")
def _randint(case: Case[Draw]) -> Mend | None:
    low, high = (
        case.known(case.fact.arguments.operand(position, name)) for position, name in enumerate("ab")
    )
    if low is None or high is None:
        return None
    # Python's upper bound is included, and TensorFlow's is not.
    number = integer(high.value) if high.site.text.isdecimal() else None
    limit: Part = code("{0:atom} + 1", high.site) if number is None else str(number + 1)
    new = code("{tf}.random.uniform([], {0}, {1}, dtype={tf}.int32)", low.site, limit)
    return replacing(case.site, new, "draw it with `tf.random.uniform`", _OTHER_GENERATOR)
