"""The edges on which an unsafe fix has said that it differs. Whoever asked for it has accepted that."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable

from tf_graphlint.linter import Candidate
from tf_graphlint.verify.changes import changes_between, definitions_in
from tf_graphlint.verify.worker.protocol import Aspect

# A caveat that has none of these words excuses nothing, so its fix is at worst left out.
_WORDS = {
    r"NaN|not finite": (Aspect.NAN,),
    r"infinit|not finite": (Aspect.INFINITY,),
    r"empty|at all|no pass": (Aspect.EMPTY,),
    r"negative": (Aspect.NEGATIVE,),
    r"\b0\b|\bzero": (Aspect.ZEROS,),
    r"\bbits\b|\b(int|float)32\b|\bwraps?\b|overflow|2\*\*|\bfits?\b": (Aspect.LARGE, Aspect.POWERS),
    r"\bround|last digit|halfway|edge of": (Aspect.POWERS, Aspect.TIES, Aspect.LARGE),
    r"singular": (Aspect.SMALL, Aspect.TIES, Aspect.ZEROS, Aspect.POWERS),
    r"ASCII|UTF-8|`bytes`|white space|newline|separator|empty string": (Aspect.TEXT,),
    r"batch size|broadcast": (Aspect.SIZES,),
    r"in place|\ba view\b": (Aspect.ARGUMENTS,),
}


def aspects_named_by(caveats: Iterable[str]) -> set[Aspect]:
    # A caveat quotes the user's code, whose names say nothing.
    texts = [re.sub(r"`(?!bytes`)[^`]*`", "", caveat) for caveat in caveats]
    return {
        aspect
        for words, aspects in _WORDS.items()
        if any(re.search(words, text) for text in texts)
        for aspect in aspects
    }


class NamedDifferences:
    """The caveats of the applied fixes, by the unqualified names of the functions that they change."""

    def __init__(self) -> None:
        self._caveats: dict[str, set[str]] = defaultdict(set)

    def record(self, candidate: Candidate) -> None:
        for path, old in candidate.before.items() if candidate.fix.caveats else ():
            changes = changes_between(old.tree, candidate.after[path].tree)
            for name in (*changes.functions, *changes.set_up):
                self._caveats[name.rpartition(".")[2]].update(candidate.fix.caveats)

    def of(self, function: str, tree: ast.Module) -> list[str]:
        """For `Options.ignored`: what its own fixes name, and those of the functions that it uses."""
        definitions = [(name.rpartition(".")[2], node) for name, node in definitions_in(tree)]
        used, fresh = set[str](), {function.rpartition(".")[2]}
        while fresh:
            used |= fresh
            nodes = [node for name, found in definitions if name in fresh for node in ast.walk(found)]
            fresh = {node.id for node in nodes if isinstance(node, ast.Name)}
            fresh = (fresh | {node.attr for node in nodes if isinstance(node, ast.Attribute)}) - used
        caveats = (caveat for name in used for caveat in self._caveats.get(name, ()))
        return sorted(aspect.value for aspect in aspects_named_by(caveats))
