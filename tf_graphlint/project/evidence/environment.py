"""The TensorFlow that is installed in an environment, by the names of its metadata folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from glob import escape, glob
from typing import NamedTuple

from tf_graphlint.project.evidence.pins import allowed_by_pins
from tf_graphlint.project.evidence.requirements import may_pin, pin_of, specifiers_of
from tf_graphlint.project.versions import ALL_RELEASES, Releases

ACTIVE_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX")
_OWN_ENVIRONMENTS = (".venv", "venv")
_METADATA = re.compile(r"([^-]+)-(\d[^-]*).*\.(?:dist|egg)-info")


class Installed(NamedTuple):
    releases: Releases
    where: str


def installed_for(folders: Iterable[str]) -> Installed | None:
    """In the first environment that has it: one in these folders, or else the active one."""
    prefixes = [
        *((os.path.join(folder, name), f"`{name}`") for folder in folders for name in _OWN_ENVIRONMENTS),
        *((os.environ.get(name, ""), f"the active environment (`{name}`)") for name in ACTIVE_ENVIRONMENTS),
    ]
    for prefix, where in prefixes:
        if prefix and (releases := _installed_in(prefix)) != ALL_RELEASES:
            return Installed(releases, where)
    return None


def _installed_in(prefix: str) -> Releases:
    paths = [
        path
        for library in ("lib/python*", "Lib")
        for path in glob(os.path.join(escape(prefix), library, "site-packages", "*-info"))
    ]
    found = filter(None, map(_METADATA.fullmatch, filter(may_pin, map(os.path.basename, paths))))
    return allowed_by_pins(
        [pin for each in found for pin in pin_of(each[1], specifiers_of(each[2]))]
    ).releases
