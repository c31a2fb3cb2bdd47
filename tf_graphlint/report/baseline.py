"""A baseline: the findings that a project has accepted."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tf_graphlint.findings import Finding
from tf_graphlint.project import SettingsError
from tf_graphlint.report.fingerprint import Identifier
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.file import read_bytes
from tf_graphlint.source.limits import MAX_NOTEBOOK_SIZE
from tf_graphlint.source.lines import normalise
from tf_graphlint.source.parsing import find_conflict

BASELINE_VERSION = 1


class Entry(NamedTuple):
    file: str
    """Relative to the baseline, with forward slashes."""
    code: str
    scope: str
    flagged: str
    line: str


class Baseline:
    def __init__(self, path: str, entries: Iterable[Entry] = ()) -> None:
        self.path = path
        self.entries = sorted(entries)

    @classmethod
    def read(cls, path: str) -> Baseline:
        if not os.path.lexists(path):
            raise SettingsError(f"{path}: there is no such baseline; create it with `--write-baseline`")
        try:
            return cls(path, _parse(read_bytes(path, MAX_NOTEBOOK_SIZE)))
        except (SourceError, ValueError) as error:
            raise SettingsError(f"{path}: {error}") from None

    def accepted(self, findings: Sequence[Finding], sources: Mapping[str, SourceFile]) -> list[Finding]:
        """Each entry accepts one finding: on an unchanged line if there is one, so that a new one shows."""
        exact = Counter(self.entries)
        loose = Counter(entry[:-1] for entry in self.entries)
        accepted, others = [], []
        for finding, entry in zip(findings, self._entries_for(findings, sources), strict=True):
            if exact[entry] > 0:
                exact[entry] -= 1
                loose[entry[:-1]] -= 1
                accepted.append(finding)
            else:
                others.append((finding, entry[:-1]))
        for finding, key in others:
            loose[key] -= 1
            if loose[key] >= 0:
                accepted.append(finding)
        return accepted

    def updated(
        self,
        findings: Sequence[Finding],
        sources: Mapping[str, SourceFile],
        covered: Callable[[str, str], bool],
    ) -> Baseline:
        """Entries stay unless their file is gone, or the run `covered` that path and code."""
        folder = os.path.dirname(self.path)
        paths = {entry.file: os.path.normpath(os.path.join(folder, entry.file)) for entry in self.entries}
        kept = [
            entry
            for entry in self.entries
            if os.path.lexists(paths[entry.file]) and not covered(paths[entry.file], entry.code)
        ]
        return Baseline(self.path, kept + self._entries_for(findings, sources))

    def to_bytes(self) -> bytes:
        """One entry a line, in order, so that branches merge."""
        lines = ",".join(f"\n    {json.dumps(entry._asdict())}" for entry in self.entries)
        return f'{{\n  "version": {BASELINE_VERSION},\n  "findings": [{lines}\n  ]\n}}\n'.encode()

    def _entries_for(self, findings: Sequence[Finding], sources: Mapping[str, SourceFile]) -> list[Entry]:
        identifier, folder = Identifier(sources), os.path.dirname(self.path)
        return [
            Entry(
                os.path.relpath(finding.span.path, folder).replace(os.sep, "/"), *identifier.identify(finding)
            )
            for finding in findings
        ]


def _parse(data: bytes) -> list[Entry]:
    remedy = "delete it and run with `--write-baseline`"
    try:
        document = json.loads(data)
        version = document["version"]
        if version == BASELINE_VERSION:
            return [Entry(*(str(entry[key]) for key in Entry._fields)) for entry in document["findings"]]
    except json.JSONDecodeError as error:
        if conflict := find_conflict(normalise(error.doc)):
            raise ValueError(f"{conflict}; resolve them, or {remedy}") from None
        raise ValueError(f"the baseline is not valid JSON ({error}); {remedy}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"the baseline is not valid {error.encoding.upper()}; {remedy}") from None
    except (KeyError, TypeError, RecursionError):
        raise ValueError("the file is not a tf-graphlint baseline") from None
    raise ValueError(f"the baseline has version {version!r}, and this release reads only {BASELINE_VERSION}")
