"""TFG411: a seeded random op in a dataset draws the same values in every epoch."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.queries import integers
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_argument_needs

RULE = declare(
    "TFG411",
    "replayed-seed",
    "A seeded random op in a dataset draws the same values in every epoch",
    default=False,
)


@checks_calls(RULE, tf_argument_needs.STATEFUL_RANDOM_OPS)
def check(call: Call) -> Problem | None:
    trace = call.context.trace
    if trace is None or trace.kind != "dataset":
        return None
    if call.site not in trace.seeds and trace.global_seed is None:
        return None
    return Problem(
        f"{call.quoted} is seeded, so each new iterator over the dataset replays the same values",
        "draw from a `tf.random.Generator` made outside, or `repeat()` the dataset",
        consequence="every epoch may get the same augmentation",
        site=call.site.callee,
        notes=(("the global seed is set here", trace.global_seed),) if trace.global_seed else (),
    )


@checks_calls(RULE, "tf.")
def check_stateless(call: Call) -> Problem | None:
    trace = call.context.trace
    if trace is None or trace.kind != "dataset" or not call.method.startswith("stateless_"):
        return None
    seed = call.arguments.get(None, "seed")
    if integers(seed) is None:
        return None
    return Problem(
        f"{call.quoted} has a constant seed, so it draws the same values for every element",
        "zip the dataset with `tf.data.Dataset.random`, and pass each element its own seed",
        consequence="every element gets the same augmentation",
        site=call.site.callee,
    )
