"""TensorFlow's releases, and which of them a version or a specifier means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

Version = tuple[int, int]
Releases = frozenset[Version]

NEWEST: Version = (2, 22)
RELEASES: tuple[Version, ...] = (
    *((1, minor) for minor in range(16)),
    *((2, minor) for minor in range(NEWEST[1] + 1)),
)
ALL_RELEASES: Releases = frozenset(RELEASES)
LAST_WITH_KERAS_2: Version = (2, 15)
FIRST_WITH_KERAS_3: Version = (2, 16)
# A project that shows no version is taken to run on any from this one to the newest.
OLDEST_ASSUMED: Version = (2, 15)


def parse_target(text: str) -> tuple[Version, ...]:
    """The oldest and newest release that `2.15` or `>=2.13,<2.16` means. Raises `ValueError`."""
    if exact := re.fullmatch(r"v?(\d+)\.(\d+)(?:\.(?:\d+|\*))?", text.strip()):
        version = (int(exact[1]), int(exact[2]))
        # A release that is newer than this one knows is best served by the newest that it does.
        allowed = [min(version, NEWEST)] if version in RELEASES or version[0] == NEWEST[0] else []
    else:
        allowed = [min(each, NEWEST) for each in allowed_by(text)] if text.strip() else []
    if not allowed:
        raise ValueError(f"`{text}` names no TensorFlow release; write one such as 2.15, or >=2.13,<2.16")
    return extremes(allowed)


def allowed_by(specifier: str, releases: Sequence[Version] = RELEASES) -> list[Version]:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        specifiers = SpecifierSet(specifier)
    except InvalidSpecifier:
        return []
    # The bounds themselves are candidates too, so that `==2.16.0rc0` finds its release.
    named = [bound.version for bound in specifiers if re.fullmatch(r"\d+\.\d+[\w.+-]*", bound.version)]
    patches = [f"{major}.{minor}.{patch}" for major, minor in releases for patch in (0, 9)]
    matches = (
        re.match(r"(\d+)\.(\d+)", found) for found in specifiers.filter(patches + named, prereleases=True)
    )
    return sorted({(int(match[1]), int(match[2])) for match in matches if match})


def between(first: Version, last: Version) -> Releases:
    return frozenset(release for release in RELEASES if first <= release <= last)


def narrowed(releases: Releases, others: Releases) -> Releases:
    """Weaker evidence narrows stronger evidence, and is ignored where it contradicts it."""
    return releases & others or releases


def spanning(contradicting: Sequence[Releases]) -> Releases:
    """A range that reaches each of these. One that is open below counts from its newest release."""
    starts = [max(each) if RELEASES[0] in each else min(each) for each in contradicting]
    firsts = max(map(min, contradicting))
    return between(min(starts), min(max(each) for each in contradicting if max(each) >= firsts))


def likely(releases: Releases) -> Releases:
    """A bound from above alone, as in `<2.16`, does not say that the project runs on TensorFlow 1.0."""
    return recent(releases) if RELEASES[0] in releases else releases


def recent(releases: Releases) -> Releases:
    """Those that are assumed where nothing shows a version, or else the nearest generation before them."""
    floors = (OLDEST_ASSUMED, (2, 0), max(releases))
    return next(filter(None, (releases & between(floor, NEWEST) for floor in floors)))


def extremes(versions: Iterable[Version]) -> tuple[Version, ...]:
    ordered = sorted(versions)
    return tuple(sorted({ordered[0], ordered[-1]}))
