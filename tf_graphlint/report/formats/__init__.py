"""The output formats, one module each. Only the one in use is imported."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tf_graphlint.report.diagnostic import Report

FOR_PEOPLE = ("full", "concise")
"""Their modules have `lines(report)`, which yields styled lines."""
FOR_PROGRAMS = ("json", "github", "gitlab", "sarif", "junit")
"""Their modules have `document(report)`, which yields the text in pieces."""


def render(name: str, report: Report, *, color: bool = False) -> Iterable[str]:
    from tf_graphlint.report.styled import draw

    module = importlib.import_module(f"{__name__}.{name}")
    return [draw(module.lines(report), color=color)] if name in FOR_PEOPLE else module.document(report)
