"""TensorFlow's releases, and which of them a version or a specifier means."""

from __future__ import annotations

import re
from collections.abc import Iterable

Version = tuple[int, int]

NEWEST: Version = (2, 22)
RELEASES: tuple[Version, ...] = (
    *((1, minor) for minor in range(16)),
    *((2, minor) for minor in range(NEWEST[1] + 1)),
)


def parse_target(text: str) -> tuple[Version, ...]:
    """The oldest and newest release that `2.15` or `>=2.13,<2.16` means. Raises `ValueError`."""
    if exact := re.fullmatch(r"v?(\d+)\.(\d+)(?:\.(?:\d+|\*))?", text.strip()):
        version = (int(exact[1]), int(exact[2]))
        # A release that is newer than this one knows is best served by the newest that it does.
        allowed = [min(version, NEWEST)] if version in RELEASES or version[0] == NEWEST[0] else []
    else:
        allowed = allowed_by(text) if text.strip() else []
    if not allowed:
        raise ValueError(f"`{text}` names no TensorFlow release; write one such as 2.15, or >=2.13,<2.16")
    return extremes(allowed)


def allowed_by(specifier: str) -> list[Version]:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        specifiers = SpecifierSet(specifier)
    except InvalidSpecifier:
        return []
    # The bounds themselves are candidates too, so that `==2.16.0rc0` finds its release.
    named = [bound.version for bound in specifiers if re.fullmatch(r"\d+\.\d+[\w.+]*", bound.version)]
    patches = [f"{major}.{minor}.{patch}" for major, minor in RELEASES for patch in (0, 9)]
    matches = (
        re.match(r"(\d+)\.(\d+)", found) for found in specifiers.filter(patches + named, prereleases=True)
    )
    return sorted({min((int(match[1]), int(match[2])), NEWEST) for match in matches if match})


def extremes(versions: Iterable[Version]) -> tuple[Version, ...]:
    ordered = sorted(versions)
    return tuple(sorted({ordered[0], ordered[-1]}))
