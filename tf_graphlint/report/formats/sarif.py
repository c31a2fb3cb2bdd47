"""SARIF 2.1.0, with the call chain as a code flow and with the fixes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from tf_graphlint import __version__
from tf_graphlint.checks.registry import Rule
from tf_graphlint.findings import Fix, Span
from tf_graphlint.report.diagnostic import Diagnostic, Report, located
from tf_graphlint.report.fingerprint import fingerprints
from tf_graphlint.report.formats.ci import repository_root, saved_region, with_cell
from tf_graphlint.report.formats.json_stream import Rendered, dump
from tf_graphlint.report.pages import page_of
from tf_graphlint.report.text import relative_path
from tf_graphlint.source.identity import real_path

Json = dict[str, object]
_ROOT = "%SRCROOT%"
# GitHub reads only the second.
_FINGERPRINTS = ("tfGraphlint/v1", "primaryLocationLineHash")


def document(report: Report) -> Iterator[str]:
    base = repository_root()
    rules = sorted({diagnostic.rule for diagnostic in report.diagnostics}, key=lambda rule: rule.code)
    writer = _Writer(report, base)
    results = (
        writer.result(diagnostic)
        | {
            "ruleIndex": rules.index(diagnostic.rule),
            "partialFingerprints": dict.fromkeys(_FINGERPRINTS, fingerprint),
        }
        for diagnostic, fingerprint in zip(report.diagnostics, fingerprints(report, base), strict=True)
    )
    driver = {"name": "tf-graphlint", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_ROOT: {"uri": f"{Path(base).as_uri().removesuffix('/')}/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": results,
    }
    return dump(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.summary, "markdown": page_of(rule)},
    }


def _message(text: str) -> Json:
    # In SARIF, `[a](b)` is a link and `{0}` a placeholder, and users' code is full of both.
    if "](" in text:
        text = re.sub(r"[][\\]", r"\\\g<0>", text)
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)}


class _Writer:
    def __init__(self, report: Report, base: str) -> None:
        self._report = report
        self._base = base
        self._shared_fix = cache(lambda fix: Rendered.of(self._fix(fix)))
        self._artifact = cache(self._locate)

    def result(self, diagnostic: Diagnostic) -> Json:
        finding, fix = diagnostic.finding, diagnostic.fix
        text = "; ".join(filter(None, (finding.qualified_message, finding.consequence)))
        result: Json = {
            "ruleId": finding.code,
            "level": diagnostic.severity,
            "message": _message(with_cell(self._report, finding.span, text)),
            "locations": [self._location(finding.span)],
        }
        if chain := located(finding.chain):
            steps = [{"location": self._step(*step)} for step in (*chain, (finding.span, finding.message))]
            result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
        if notes := located((*finding.notes, *finding.premise_notes)):
            result["relatedLocations"] = [
                {"id": index, **self._step(*note)} for index, note in enumerate(notes, 1)
            ]
        # An edit of a cell is no edit of the notebook's JSON.
        if fix and not any(self._report.sources[edit.span.path].is_notebook for edit in fix.edits):
            result["fixes"] = [self._shared_fix(fix)]
        return result

    def _fix(self, fix: Fix) -> Json:
        changes = [
            {
                "artifactLocation": self._artifact(path),
                "replacements": [
                    {
                        "deletedRegion": self._region(edit.span),
                        "insertedContent": {"text": self._report.sources[path].as_saved(edit)},
                    }
                    for edit in edits
                ],
            }
            for path, edits in groupby(
                sorted(fix.edits, key=lambda edit: edit.span), lambda edit: edit.span.path
            )
        ]
        description = "; ".join([fix.message, *(f"unsafe: {caveat}" for caveat in fix.caveats)])
        return {"description": _message(description), "artifactChanges": changes}

    def _step(self, span: Span, text: str) -> Json:
        return self._location(span) | {"message": _message(with_cell(self._report, span, text))}

    def _location(self, span: Span) -> Json:
        return {
            "physicalLocation": {"artifactLocation": self._artifact(span.path), "region": self._region(span)}
        }

    def _locate(self, path: str) -> Json:
        # GitHub shows no code through a link. One that leads out of the repository keeps its own name.
        for name in (real_path(path), path):
            if not os.path.isabs(relative := relative_path(name, self._base)):
                return {"uri": quote(os.fsencode(relative)), "uriBaseId": _ROOT}
        return {"uri": Path(path).as_uri()}

    def _region(self, span: Span) -> Json:
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        return dict(zip(keys, saved_region(self._report, span), strict=True))
