"""Analysing one unit."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from functools import cache

from tf_graphlint.analysis import models, python, roots
from tf_graphlint.analysis.facts import Fact
from tf_graphlint.analysis.platform import Platform
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import leaves, standin_of
from tf_graphlint.analysis.unit import Unit
from tf_graphlint.project import Project
from tf_graphlint.source.limits import allow_deep_recursion


@cache
def _fill_tables() -> None:
    for package in (python, models):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def analyse(project: Project, root: str, watched: str | None = None) -> Unit:
    """Raises `SourceError` if the root cannot be parsed."""
    _fill_tables()
    project.source(root).tree  # noqa: B018
    allow_deep_recursion()
    unit = Unit(project, root, Platform(project.target(root)), watched)
    roots.run_all(unit)
    _link_uses(unit.facts)
    return unit


def _link_uses(facts: list[Fact]) -> None:
    uses: dict[Site, list[Fact]] = defaultdict(list)
    for fact in facts:
        standins = [standin_of(leaf) for operand in fact.operands for leaf in leaves(operand.value)]
        for site in {site for standin in standins if standin for site in standin.sites}:
            uses[site].append(fact)
    for fact in facts if uses else ():
        if fact.site in uses:
            fact.uses = tuple(uses[fact.site])
