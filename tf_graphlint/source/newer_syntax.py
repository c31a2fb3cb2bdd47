"""Syntax that is newer than the running Python, masked with LibCST's help."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache

from tf_graphlint.source import limits
from tf_graphlint.source.child_processes import safe_import_variables

_NEWER_CONSTRUCT = re.compile(
    r"""\b(?:def|class)\s+\w+\s*\[ | \btype\s+\w+\s*[=\[] | \bexcept\b[^:\n]*,
    | (?i:\b(?:r?[ft]|[ft]r))["'] | \blazy\s+(?:import|from)\b""",
    re.VERBOSE,
)


def may_be_newer_syntax(text: str, offset: int, reason: str) -> bool:
    """Whether LibCST is worth its start-up time, for an error of `ast` at this offset."""
    if "f-string" in reason or "exception types" in reason or "unpacking cannot be used" in reason:
        return True
    # The error may lie a few lines into the construct.
    start = offset
    for _ in range(4):
        start = max(text.rfind("\n", 0, start), 0)
    end = text.find("\n", offset)
    return _NEWER_CONSTRUCT.search(text, start, len(text) if end < 0 else end) is not None


@lru_cache(maxsize=64)  # a cell is parsed twice, and a file again when its tree has left the memory
def with_older_syntax(text: str) -> str | int:
    """Text of the same length and lines without the newer constructs, or the offset of LibCST's error."""
    import json
    import subprocess
    from pathlib import Path

    # LibCST's parser overflows the native stack on deep nesting, so it gets a process of its own.
    command = [sys.executable, str(Path(__file__).with_name("libcst_masking.py"))]
    try:
        child = subprocess.run(
            command,
            input=json.dumps(text).encode(),
            capture_output=True,
            env=os.environ | safe_import_variables(),
            timeout=limits.MAX_LIBCST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise limits.too_slow() from None
    if child.returncode == 1:
        raise RuntimeError(f"LibCST failed: {child.stderr.decode(errors='replace')[-2000:]}")
    if child.returncode != 0:
        raise limits.too_deep()
    result: str | int = json.loads(child.stdout)
    return result
