"""The verdicts of `ready` for programs. Findings are as `check` gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tf_graphlint.report.diagnostic import Report
from tf_graphlint.report.formats.json import entries, place
from tf_graphlint.report.formats.json_stream import dump
from tf_graphlint.report.verdict import Verdict


def document(verdicts: Sequence[Verdict], report: Report) -> Iterator[str]:
    return dump(
        [
            {
                "function": verdict.function,
                "kind": verdict.kind,
                **place(report, verdict.span),
                "status": verdict.status,
                "confirmed": verdict.confirmed,
                "not_confirmed": verdict.unconfirmed or None,
                "findings": entries(Report(verdict.blockers, report.sources)),
                "not_followed": [
                    {**place(report, span or verdict.span), "message": text} for text, span in verdict.gaps
                ],
            }
            for verdict in verdicts
        ]
    )
