"""Indexing the rows by callee, and refusing tables in which a row could never be used."""

from __future__ import annotations

import string
from collections.abc import Hashable, Iterable

from tf_graphlint.fixes.tables.argument_kinds import ARGUMENT_KINDS
from tf_graphlint.fixes.tables.row import Row


def rows_by_callee(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each callee in their order. A callee may have several, as the first that fits is used."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        if unknown := {each.argument_kind for each in row.parameters} - ARGUMENT_KINDS.keys():
            raise ValueError(f"a row for `{row.callee}` has unknown argument kinds: {sorted(unknown)}")
        if strays := {each.name for each in row.parameters} - row.function.defaults.keys():
            raise ValueError(
                f"a row for `{row.callee}` has arguments that its signature lacks: {sorted(strays)}"
            )
        earlier = found.setdefault(row.callee, [])
        if any(_conditions(other) == _conditions(row) for other in earlier):
            raise ValueError(f"a row for `{row.callee}` repeats an earlier row's arguments and conditions")
        earlier.append(row)
    return found


def _conditions(row: Row) -> Hashable:
    """Everything that decides whether a row fits a call."""
    # A template refuses a call that lacks one of its arguments, unless that is an optional keyword.
    fields = string.Formatter().parse(row.template)
    needed = {name for _, name, style, _ in fields if not (style or "").startswith("kw")}
    return (
        row.parameters,
        frozenset(when.text for when in row.when),
        frozenset(each.name for each in row.parameters if each.name in needed and not each.default),
        frozenset((name, value) for name, values in row.choices.items() for value in values),
        row.unsupported_dtypes,
        row.xla,
        row.inexact is None,
        row.at_run_time is None,
    )
