"""An `if` on a tensor with longer branches, where AutoGraph cannot be turned on."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Choice, Condition, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.lattice import value_if_valid
from tf_graphlint.analysis.values.queries import dtype_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes
from tf_graphlint.fixes.rewriters.control_flow.conditions import can_be_deferred, tensor_test
from tf_graphlint.fixes.rewriters.control_flow.enable_autograph import leaves_no_trace
from tf_graphlint.fixes.rewriters.control_flow.truth import logical_ops
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code, joined

_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Expr)


def _agree(values: Sequence[Value | None]) -> bool:
    tensors = [tensor for value in values if value and isinstance(tensor := value_if_valid(value), Tensor)]
    return len(tensors) == len(values) == 2 and len({dtype_of(tensor) for tensor in tensors} - {None}) < 2


def _function(site: Site, name: str, body: list[ast.stmt], results: list[str]) -> Code:
    """A name that the branch reads and then assigns comes in as the default of a parameter."""
    assigned: set[str] = set()
    needed: set[str] = set()
    for statement in body:
        updated = syntax.names_assigned(statement) if isinstance(statement, ast.AugAssign) else frozenset()
        needed |= (syntax.names_read(statement) | updated) - assigned
        assigned |= syntax.names_assigned(statement)
    parameters = ", ".join(f"{local}={local}" for local in sorted(needed & assigned))
    lines: list[Part] = [f"def {name}({parameters}):", *map(site.at, body)]
    return joined(lines + [f"return {', '.join(results)}"] * bool(results), "\n    ")


@fixes("tensor-condition", exact_for="branches without Python effects")
def _as_functions(fix_site: FixSite[Fact]) -> SiteFix | None:
    """Longer branches become two nested functions for `tf.cond`, where `@tf.function` is no option.

    They hold only assignments to local names and calls, and both give tensors.
    """
    site, node = fix_site.site, surroundings.parent_of(fix_site.site)
    choice = next(iter(api.seen(fix_site, site, Choice)), None)
    if not (isinstance(fix_site.fact, Condition) and isinstance(node, ast.If) and choice):
        return None
    whole, test = site.at(node), tensor_test(fix_site, site)
    returns = isinstance(node.body[-1], ast.Return)
    blocks = [node.body, surroundings.following(whole) if returns and not node.orelse else node.orelse]
    if test is None or fix_site.fact.context.converted is not False:
        return None
    if whole.text.startswith("elif") or not all(_is_straight(block, returns=returns) for block in blocks):
        return None
    assigned = {name for block in blocks for part in block for name in syntax.names_assigned(part)}
    results = [] if returns else sorted(name for name in assigned if _is_read_later(whole, name))
    returned = choice.returns[choice.first_return :][:2]
    if not (_agree(returned) if returns else all(_agree(choice.outcomes.get(name, ())) for name in results)):
        return None
    names = [surroundings.fresh_name(site, name) for name in ("if_true", "if_false")]
    functions: list[Part] = [
        _function(site, name, block, results) for name, block in zip(names, blocks, strict=True) if block
    ]
    unchanged = f"lambda: ({', '.join(results)})" if results[1:] else f"lambda: {(results or ['None'])[0]}"
    target = "return " if returns else f"{', '.join(results)} = " if results else ""
    call = code("{0}{tf}.cond({1}, {2}, {3})", target, test, names[0], names[1] if blocks[1] else unchanged)
    end = site.at((blocks[1] or blocks[0])[-1]).span.end
    new = joined([*functions, call], "\n\n")
    return combined(
        SiteFix((Rewrite(whole, new, end),), "choose with `tf.cond`"), logical_ops(fix_site, site)
    )


def _is_straight(block: list[ast.stmt], *, returns: bool) -> bool:
    if returns and not (block and isinstance(block[-1], ast.Return)):
        return False
    nodes = [node for statement in block for node in ast.walk(statement)]
    is_plain = all(isinstance(statement, _STATEMENTS) for statement in block[: len(block) - returns])
    return is_plain and all(map(can_be_deferred, block)) and leaves_no_trace(nodes, frozenset())


def _is_read_later(branch: Site, name: str) -> bool:
    is_in_loop = any(isinstance(node, ast.For | ast.While) for node in surroundings.ancestors_of(branch))
    home = surroundings.function_of(branch)
    updates = [
        s
        for s in surroundings.mentions(branch, name, ast.Store)
        if isinstance(surroundings.parent_of(s), ast.AugAssign)
    ]
    return any(
        is_in_loop or read.span.start >= branch.span.end or surroundings.function_of(read) is not home
        for read in (*surroundings.mentions(branch, name), *updates)
    )
