"""What a run says about the version of TensorFlow, once and for all its files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from tf_graphlint.findings import Finding
from tf_graphlint.project import Target
from tf_graphlint.report.text import counted


def version_notices(targets: Iterable[Target], limited: Iterable[Finding]) -> Iterator[str]:
    """`limited` are the findings that hold for a part of their target's range only."""
    notices = set()
    for target in targets:
        if target.contradiction:
            notices.add(
                f"the pins in {target.contradiction} contradict each other, so the code was checked for"
                f" TensorFlow {target.in_words}; `target-tensorflow` settles that"
            )
        if target.by_environment:
            notices.add(f"checked for TensorFlow {target.in_words}, as {target.reason}")
    yield from sorted(notices)
    if counts := Counter({finding.span: finding.only_on for finding in limited}.values()).most_common():
        (releases, count), *others = counts
        more = "".join(f", and {count} on {releases}" for releases, count in others)
        remedy = f"set `target-tensorflow` to see {'them' if others or count > 1 else 'it'}"
        yield f"{counted(count, 'place')} would fail on {releases}{more}; {remedy}"
