"""TFG0xx: faults of the file itself. The linter reports them, as they need no analysis."""

from __future__ import annotations

from dataclasses import replace

from tf_graphlint.checks.registry import declare
from tf_graphlint.findings import Finding, Level, Span
from tf_graphlint.source import InvalidSyntax, PastLimit, SourceError

UNREADABLE_FILE = declare("TFG001", "unreadable-file", "A file or notebook cannot be read")
INVALID_SYNTAX = declare(
    "TFG002", "invalid-syntax", "A file or cell that uses TensorFlow is not valid Python 3"
)
UNUSED_SUPPRESSION = declare("TFG003", "unused-suppression", "A suppression comment hides no finding")
PAST_A_LIMIT = declare("TFG004", "past-a-limit", "A file is too large or too deeply nested to check")

UNCHECKED_CODES = frozenset({UNREADABLE_FILE.code, INVALID_SYNTAX.code, PAST_A_LIMIT.code})
"""The rules that say that code went unchecked."""


def finding_for(path: str, error: SourceError) -> Finding:
    rule = {InvalidSyntax: INVALID_SYNTAX, PastLimit: PAST_A_LIMIT}.get(type(error), UNREADABLE_FILE)
    return Finding(rule.code, Span(path, error.offset, error.offset), error.message, advice=error.advice)


def broken_cell(path: str, error: SourceError) -> Finding:
    """Notebooks keep scratch cells that nobody runs, and the other cells are still checked."""
    return replace(finding_for(path, error), level=Level.WARNING)
