"""TFG414: a `tf.function` changes a list or a dictionary that it was given."""

from __future__ import annotations

from tf_graphlint.analysis.facts import ModifiedArgument
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG414", "modified-argument", "A `tf.function` changes a list or a dictionary that it was given"
)


@checks(RULE, ModifiedArgument)
def check(fact: ModifiedArgument) -> Problem:
    taker = "a layer, whose `call` Keras 2 saves as a `tf.function`" if fact.by_keras else "a `tf.function`"
    return Problem(
        f"this changes a {fact.kind} that is an argument of {taker}",
        "change a copy, and return it",
        "ValueError",
        notes=(("it is passed here", fact.passed),),
    )
