"""The examples and the quoted errors on a rule's page."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tf_graphlint.checks.registry import Rule, all_rules
from tf_graphlint.report.pages import page_of

EXAMPLE = "the example"
_QUOTE = re.compile(r"# (.+?)(, without AutoGraph)?(?:, on (\d\.\d+))?\n(\w+): (.*)", re.DOTALL)


@dataclass(frozen=True)
class Quote:
    """An entry under "What TensorFlow says"."""

    cause: str
    """`EXAMPLE`, or one line of code on the tensors of `tests.support.cases`."""
    converted: bool
    version: str | None
    exception: str
    text: str

    def matches(self, error: str) -> bool:
        """`error` is the name of the class and the message. Dots stand for what varies."""
        parts = (re.escape(part.strip()) for part in self.text.split("..."))
        return bool(re.search(".*".join([self.exception, *parts]), " ".join(error.split())))


@dataclass(frozen=True)
class Page:
    rule: Rule

    def __str__(self) -> str:
        return self.rule.code

    def _blocks(self, language: str) -> list[str]:
        return re.findall(rf"^```{language}\n(.*?)^```", page_of(self.rule), re.DOTALL | re.MULTILINE)

    @property
    def faulty(self) -> str:
        return self._blocks("python")[0]

    @property
    def fixed(self) -> str:
        return self._blocks("python")[1]

    @property
    def quotes(self) -> list[Quote]:
        entries = (_QUOTE.match(entry) for block in self._blocks("text") for entry in block.split("\n\n"))
        return [Quote(m[1], not m[2], m[3], m[4], " ".join(m[5].split())) for m in entries]


def pages_of_checks() -> list[Page]:
    """The rules below TFG100 are about files, and have no program to show."""
    return [Page(rule) for code, rule in all_rules().items() if code > "TFG100"]
