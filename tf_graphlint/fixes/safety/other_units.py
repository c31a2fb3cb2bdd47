"""Eager callers in a file whose own analysis never traces the code, and so proposes no fix for it."""

from __future__ import annotations

import ast
from collections.abc import Collection

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Note
from tf_graphlint.fixes.safety import references, tensor_takers
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, call_of_callee, user_of
from tf_graphlint.source import SourceFile


def objection_in(source: SourceFile, names: Collection[str]) -> Note | None:
    """None if the text shows that each call of these names can do with a tensor."""
    loads = references.loads_by_name(source.tree)
    named = (Site(source, node) for name in sorted(names) for node in loads.get(name, ()))
    calls = [
        call for site in named if (call := call_of_callee(site)) and not tensor_takers.library_name(site)
    ]
    for call in calls:
        if any(isinstance(node, ast.Try) and node.handlers for node in ancestors_of(call)):
            return Note("an eager caller handles its errors, and TensorFlow raises other ones", call.span)
    reached = list(calls)
    for value in reached:
        flow = tensor_takers.flow_of(value, tensor_takers.Held.NUMBERS)
        if flow is None:
            use = user_of(value)
            return Note(f"an eager caller would get a tensor, which {use.quoted} may not take", use.span)
        reached += [site for site in flow.onward if site not in reached]
    return None
