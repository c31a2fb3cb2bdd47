"""TFG507: a saved model uses a variable or a table that it does not hold."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Untracked, UntrackedBecause
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG507", "untracked-resource", "A saved model uses a variable or a table that it cannot save")


_WORDS: dict[UntrackedBecause, tuple[str, str]] = {
    "loose": (
        "the saved object does not track this {kind}",
        "make it once, and assign it to an attribute of the object that is saved",
    ),
    "key": (
        "this {kind} is kept under the key `{name}`, and a saved model takes only string keys",
        "use strings as the keys, or a list",
    ),
    "class attribute": (
        "the saved object does not track this {kind}, since its class has an attribute `{name}` too",
        "give the attribute of the object a name that the class does not have",
    ),
    "passed": (
        "Keras 2 cannot save an inner model that gets a {kind} as an argument",
        "pass `tf.convert_to_tensor` of it, or derive the inner model from `Layer`",
    ),
    "not archived": (
        "the archive does not track this {kind}",
        "pass it, or the layer that holds it, to the archive's `track`",
    ),
    "archive of Keras 2": (
        "the `ExportArchive` of Keras 2 does not keep this {kind}",
        "assign it to an attribute of an `ExportArchive`, or save its owner with `tf.saved_model.save`",
    ),
}


@checks(RULE, Untracked)
def check(fact: Untracked) -> Problem:
    message, advice = _WORDS[fact.why]
    error = "ValueError" if fact.why in ("key", "passed") else "AssertionError"
    return Problem(
        message.format(kind=fact.kind, name=fact.name),
        advice,
        error,
        f"saving raises `{error}`",
        notes=(("it is made here", fact.made),),
        cause=None if fact.why in ("key", "passed") else fact.made,
    )
