"""Analysing one unit."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from tf_graphlint.analysis import models, python
from tf_graphlint.analysis.core.recording import Thrift
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.roots import asked, schedule
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.findings import Span
from tf_graphlint.project import Project, Target
from tf_graphlint.source.limits import allow_deep_recursion


@cache
def _fill_tables() -> None:
    for package in (python, models):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def analyse(
    project: Project,
    root: str,
    watched: str | None = None,
    target: Target | None = None,
    thrift: Thrift | None = None,
    unbridged: frozenset[Span] = frozenset(),
) -> Unit:
    """The target is the project's unless given. Raises `SourceError` if the root cannot be parsed."""
    _fill_tables()
    project.source(root).tree  # noqa: B018
    allow_deep_recursion()
    unit = Unit(project, root, Platform.at_start(target or project.target(root)), watched, thrift, unbridged)
    unit.switch(device=project.settings.target_device, assumes_dynamic=project.settings.assume_dynamic)
    schedule.run_all(unit)
    if project.settings.question:
        asked.trace_all(unit, project.settings.question)
    unit.log.finish()
    return unit
