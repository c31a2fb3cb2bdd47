"""A fix is unsafe where a file that its analysis did not read may call the changed code."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping

from tf_graphlint.engine import UnitResult
from tf_graphlint.findings import Fix
from tf_graphlint.project import Workspace


def caveat_for(
    workspace: Workspace,
    results: Mapping[str, UnitResult],
    fix: Fix,
    names: Collection[str],
    roots: Collection[str],
) -> str | None:
    """`names` reach the changed code, and the units of `roots` proposed the fix."""
    if not names:
        return None
    read = {path for root in roots for path in (root, *results[root].files_read)}
    mention = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b")
    for path in sorted(workspace.possible_users(fix.paths) - read):
        if found := mention.search(workspace.text_to_search(path)):
            name = os.path.basename(path)
            return f"{name} may call `{found[0]}` in a way that was not analysed, and expect a host value"
    return None
