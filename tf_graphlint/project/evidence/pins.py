"""What all the pins of a folder allow together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tf_graphlint.project.evidence.requirements import Library, Pin
from tf_graphlint.project.versions import ALL_RELEASES, Releases, likely, narrowed, spanning

_PLATFORMS = (
    ("linux", "Linux", "posix", "x86_64"),
    ("linux", "Linux", "posix", "aarch64"),
    ("darwin", "Darwin", "posix", "x86_64"),
    ("darwin", "Darwin", "posix", "arm64"),
    ("win32", "Windows", "nt", "AMD64"),
)
_PYTHONS = tuple(f"3.{minor}" for minor in range(6, 16))


class Allowed(NamedTuple):
    releases: Releases
    is_contradictory: bool = False


def allowed_by_pins(pins: Sequence[Pin]) -> Allowed:
    """A pin of Keras only narrows: a Keras that does not suit the pinned TensorFlow may lie beside it."""
    tensorflow, keras = (_on_any_platform([pin for pin in pins if pin.library is each]) for each in Library)
    if tensorflow.releases == ALL_RELEASES:
        return keras
    return tensorflow._replace(releases=narrowed(tensorflow.releases, keras.releases))


def _on_any_platform(pins: Sequence[Pin]) -> Allowed:
    if not any(pin.is_telling for pin in pins):
        return Allowed(ALL_RELEASES)
    common = frozenset(pin for pin in pins if not pin.marker)
    choices: set[frozenset[Pin]] = set()
    for platform in _PLATFORMS:
        # A Python that no marker names is one that the project does not support.
        marked = {
            frozenset(pin for pin in pins if pin.marker and _holds(pin.marker, platform, python))
            for python in _PYTHONS
        } - {frozenset()}
        choices |= {common | each for each in marked} or {common}
    # A bare name beside pins for some platforms stands for those pins.
    chosen = [each for each in choices if any(pin.is_telling or pin.marker for pin in each)]
    return _either([_with_extras(each) for each in chosen] or [_with_extras(pins)])


def _with_extras(pins: Iterable[Pin]) -> Allowed:
    by_extra: defaultdict[str, list[Releases]] = defaultdict(list)
    for pin in pins:
        if pin.is_telling:
            by_extra[pin.extra].append(pin.releases)
    required = by_extra.pop("", [])
    if not required:
        return _either([_all_of(each) for each in by_extra.values()] or [Allowed(ALL_RELEASES)])
    base = _all_of(required)
    return _either([base, *(extra for extra in map(_all_of, by_extra.values()) if not extra[0] & base[0])])


def _all_of(allowed: Sequence[Releases]) -> Allowed:
    common = ALL_RELEASES.intersection(*allowed)
    return Allowed(common) if common else Allowed(spanning(allowed), is_contradictory=True)


def _either(alternatives: Sequence[Allowed]) -> Allowed:
    if len(alternatives) == 1:
        return alternatives[0]
    releases = frozenset(release for each in alternatives for release in likely(each.releases))
    return Allowed(releases, any(each.is_contradictory for each in alternatives))


@cache
def _holds(marker: str, platform: tuple[str, ...], python: str) -> bool:
    """Every variable is given, so that the answer does not depend on this machine."""
    from packaging.markers import Marker

    names = ("sys_platform", "platform_system", "os_name", "platform_machine")
    environment = dict(zip(names, platform, strict=True)) | {
        "python_version": python,
        "python_full_version": f"{python}.9",
        "implementation_version": f"{python}.9",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "platform_release": "0",
        "platform_version": "0",
    }
    try:
        return Marker(marker).evaluate(environment)
    except (ValueError, KeyError):
        return True
