"""One requirement, as pip, conda or Poetry spells it, and the releases of TensorFlow that it allows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from urllib.parse import unquote

from tf_graphlint.project.versions import (
    ALL_RELEASES,
    FIRST_WITH_KERAS_3,
    NEWEST,
    Releases,
    Version,
    allowed_by,
    between,
)

_TENSORFLOW = re.compile(
    r"(?:intel-)?tensorflow(?:-(?:cpu|gpu|macos|intel|rocm|aarch64|cpu-aws|base|directml))?|tf-nightly(?:-[cg]pu)?"
)
_KERAS = ("keras", "keras-nightly")
_LEGACY_KERAS = ("tf-keras", "tf-keras-nightly")
_ARCHIVE = re.compile(
    r"(?:^|[/\\])([a-z][a-z_-]*)-(\d+\.\d+[\w.]*?)(?:[-+][^/\\]*)?\.(?:whl|conda|tar\.gz|tar\.bz2)(?:[#?]|$)",
    re.I,
)
_CONDA = re.compile(r"(?:[\w./:-]+::)?([A-Za-z][\w.-]*)\s*(.*)")
_BOUND = re.compile(r"([<>=!~]=|===|[<>=^~])?\s*v?(\d[\w.*+!-]*)")
_INSTALL = re.compile(r"\b(pip[\d.]*|conda|mamba|micromamba|uv)\s+(?:-\S+\s+)*(?:install|add|create)\b(.*)")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'&|;])+|[&|;]""")
_KERAS_RELEASES = (*((2, minor) for minor in range(16)), *((3, minor) for minor in range(40)))


class Library(Enum):
    TENSORFLOW = "tensorflow"
    KERAS = "keras"


@dataclass(frozen=True)
class Pin:
    library: Library
    releases: Releases
    """Those of TensorFlow, also where the pin is one of Keras."""
    marker: str = ""
    extra: str = ""
    """The extra or group that it belongs to, which need not be installed."""

    @property
    def is_telling(self) -> bool:
        return self.releases != ALL_RELEASES


def may_pin(text: str) -> bool:
    return re.search("tensorflow|keras|tf.nightly", text.lower()) is not None


def pin_of(name: str, specifiers: Iterable[str], marker: str = "", extra: str = "") -> Iterator[Pin]:
    """The specifiers are alternatives. Other packages, and versions that do not exist, give nothing."""
    name = re.sub(r"[-_.]+", "-", name).lower()
    if _TENSORFLOW.fullmatch(name):
        library, allowed = Library.TENSORFLOW, _same_number
    elif name in (*_KERAS, *_LEGACY_KERAS):
        library, allowed = Library.KERAS, _beside_keras if name in _KERAS else _same_number
    else:
        return
    if releases := frozenset(release for specifier in specifiers for release in allowed(specifier)):
        yield Pin(library, releases, marker, extra)


def from_pip(text: str, extra: str = "") -> Iterator[Pin]:
    """A requirement of PEP 508, or the address of a wheel."""
    if not may_pin(text):
        return
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        address, _, marker = text.partition(";")
        # `conda list --export` writes its own spelling into a `requirements.txt`.
        yield from _from_archive(address, marker.strip(), extra) or from_conda(text)
        return
    marker = str(requirement.marker or "")
    archive = _from_archive(requirement.url or requirement.name, marker, extra)
    yield from archive or pin_of(requirement.name, [str(requirement.specifier)], marker, extra)


def from_conda(text: str, extra: str = "") -> Iterator[Pin]:
    """Such as `conda-forge::tensorflow=2.10.0=gpu_py39` or `tensorflow 2.10.*`."""
    if match := _CONDA.fullmatch(text.strip()):
        constraint = re.sub(r"(?<=[\d*])(?:=|\s+(?=[a-zA-Z*])).*", "", match[2])
        yield from pin_of(match[1], specifiers_of(constraint), extra=extra)


def from_commands(script: str) -> Iterator[Pin]:
    """What the `pip install` and `conda install` commands of a shell script ask for."""
    for line in script.replace("\\\n", " ").splitlines():
        rest = re.sub(r"(?:^|\s)#.*", "", line)
        while command := _INSTALL.search(rest):
            rest = command[2]
            for word in _WORD.findall(rest):
                if word in "&|;":
                    break
                yield from from_pip(word[1:-1] if word[0] == word[-1] in "'\"" else re.sub("['\"]", "", word))


def specifiers_of(constraint: str) -> list[str]:
    """Poetry's `^2.10 || ~2.8` and conda's `=2.10|>=2.12` in pip's spelling, one for each alternative."""
    alternatives = [part.strip() for part in re.split(r"\|+", constraint)]
    return [
        ",".join(_bound(*bound) for bound in _BOUND.findall(part))
        for part in alternatives
        if part in ("", "*") or _BOUND.match(part)
    ]


def _bound(operator: str, version: str) -> str:
    numbers = re.findall(r"\d+", version)[:2]
    if operator == "^":
        return f">={'.'.join(numbers)},=={numbers[0]}.*"
    if operator in ("", "=", "==", "~"):
        return f"=={'.'.join(numbers)}.*"
    return operator + (version if operator == "!=" else version.rstrip(".*"))


def _from_archive(address: str, marker: str, extra: str) -> list[Pin]:
    match = _ARCHIVE.search(unquote(address.strip()))
    return list(pin_of(match[1], specifiers_of(match[2]), marker, extra)) if match else []


def _same_number(specifier: str) -> Releases:
    return (
        ALL_RELEASES & {min(each, NEWEST) for each in allowed_by(specifier) if each[0] <= NEWEST[0]}
        if specifier
        else ALL_RELEASES
    )


def _beside_keras(specifier: str) -> Releases:
    """TensorFlow requires the Keras of its own number from 2.6 to 2.15, and Keras 3 after that."""
    if not specifier:
        return ALL_RELEASES
    found: set[Version] = set()
    for keras in allowed_by(specifier, _KERAS_RELEASES):
        if keras[0] == 3:
            found |= between(FIRST_WITH_KERAS_3, NEWEST)
        elif keras[0] == 2:
            found |= {keras} if keras >= (2, 6) else between((2, 2) if keras >= (2, 4) else (1, 15), (2, 5))
    return frozenset(found)
