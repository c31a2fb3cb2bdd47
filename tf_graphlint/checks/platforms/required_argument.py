"""TFG511: `tf.saved_model.save` calls a Keras 3 model with one argument, and it needs more."""

from __future__ import annotations

from tf_graphlint.analysis.facts import UnfilledParameter
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG511", "required-argument", "A Keras 3 model that is saved needs several arguments")


@checks(RULE, UnfilledParameter)
def check(fact: UnfilledParameter) -> Problem:
    return Problem(
        f"`tf.saved_model.save` calls each Keras 3 model with one argument, and this needs `{fact.name}` too",
        "derive an inner model from `Layer`, take the inputs as one list, or use `model.export`",
        "TypeError",
        "saving raises `TypeError`",
    )
