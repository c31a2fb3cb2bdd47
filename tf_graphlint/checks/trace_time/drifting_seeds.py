"""TFG412: two random ops share a seed to stay in step, where they cannot."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG412",
    "drifting-seeds",
    "Two random ops share a seed to stay in step, where they cannot",
    default=False,
)


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    trace = call.context.trace
    if trace is None or call.site not in trace.seeds or not (trace.parallel or call.context.compiled):
        return None
    twins = (site for site, seed in trace.seeds.items() if seed == trace.seeds[call.site])
    first = next(site for site in twins if site.callee.text == call.site.callee.text)
    if first == call.site:
        return None
    where = "under XLA" if call.context.compiled else "in a parallel map"
    return Problem(
        f"two calls of {call.quoted} share a seed, but do not stay in step {where}",
        "draw once and use the value for both, or use the stateless op",
        consequence="some pairs get different values",
        site=call.site.callee,
        notes=(("the other call is here", first),),
    )
