"""JUnit XML: a suite for each file, and a case for each finding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.formats.ci import explanation, repository_root
from tf_graphlint.report.text import printable, relative_path


def document(report: Report) -> Iterator[str]:
    base = repository_root()
    root = ElementTree.Element("testsuites", _totals("tf-graphlint", report.diagnostics))
    for path, group in groupby(report.diagnostics, key=lambda diagnostic: diagnostic.finding.span.path):
        _add_suite(root, report, list(group), printable(relative_path(path, base)), base)
    if not report.diagnostics:  # some CI systems fail a report that holds no test
        root.set("tests", "1")
        suite = ElementTree.SubElement(root, "testsuite", root.attrib)
        ElementTree.SubElement(suite, "testcase", name="No findings", classname="tf-graphlint")
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="us-ascii").decode()
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _add_suite(
    root: ElementTree.Element, report: Report, diagnostics: Sequence[Diagnostic], file: str, base: str
) -> None:
    suite = ElementTree.SubElement(root, "testsuite", _totals(file, diagnostics))
    seen: Counter[str] = Counter()
    for diagnostic in diagnostics:
        finding = diagnostic.finding
        # GitLab keeps only the first of equal names, and shows the element's text but not its attributes.
        name = printable(f"{finding.code} {report.place(finding.span, base)}")
        seen[name] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        case = ElementTree.SubElement(suite, "testcase", name=name, classname=file, file=file)
        tag = "failure" if diagnostic.severity == "error" else "skipped"
        outcome = ElementTree.SubElement(case, tag, message=printable(finding.message))
        outcome.text = "\n".join(map(printable, [finding.message, *explanation(report, diagnostic, base)]))


def _totals(name: str, diagnostics: Sequence[Diagnostic]) -> dict[str, str]:
    failures = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    counts = {
        "tests": len(diagnostics),
        "failures": failures,
        "errors": 0,
        "skipped": len(diagnostics) - failures,
    }
    return {"name": name} | {key: str(count) for key, count in counts.items()}
