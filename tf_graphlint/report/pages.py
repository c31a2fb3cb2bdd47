"""The rules' pages, and finding them by an error message."""

from __future__ import annotations

import math
import re
from collections import Counter
from pathlib import Path

from tf_graphlint.checks.registry import Rule, all_rules

_PACKAGE = Path(__file__).parent.parent
_ERROR_LINE = re.compile(r"\b\w*(?:Error|Exception|Warning):")
_PHRASE_LENGTH = 3
_QUOTE_LENGTH = 5
_MAX_MATCHES = 5
_SHARE_OF_BEST_SCORE = 0.5
# They come first where other rules quote the same error.
_USUAL_CAUSES = ("TFG101", "TFG201", "TFG202")


def page_of(rule: Rule) -> str:
    """A wheel holds the pages inside the package, and a checkout beside it."""
    for folder in (_PACKAGE / "rule_pages", _PACKAGE.parent / "rules"):
        if (path := folder / f"{rule.code}.md").is_file():
            return path.read_text(encoding="utf-8")
    return f"# {rule.name} ({rule.code})\n\n{rule.summary}.\n"


def rule_quoting(error: str) -> Rule | None:
    """The rule whose page quotes this error, and does not just share some words with it."""
    return next(iter(search(error, _QUOTE_LENGTH)), None)


def search(query: str, phrase_length: int = _PHRASE_LENGTH) -> list[Rule]:
    """The rules whose pages share the rarest phrases with an error or a few words, best first."""
    # A traceback quotes the user's code and TensorFlow's frames. The message comes after them.
    starts = [match.start() for match in _ERROR_LINE.finditer(query)]
    words = _words(query[starts[-1] :] if starts else query)
    length = min(len(words), phrase_length)
    if not length:
        return []
    wanted = _phrases(words, length)
    shared = {rule: wanted & _phrases(_words(page_of(rule)), length) for rule in all_rules().values()}
    pages_with = Counter(phrase for phrases in shared.values() for phrase in phrases)
    scores = {
        rule: math.fsum(math.log(1 + len(shared) / pages_with[phrase]) for phrase in phrases)
        for rule, phrases in shared.items()
        # One common phrase in a long message is chance.
        if len(phrases) >= (2 if len(wanted) > 3 else 1)
    }
    ranked = sorted(scores, key=lambda rule: (-scores[rule], rule.code not in _USUAL_CAUSES))[:_MAX_MATCHES]
    return [rule for rule in ranked if scores[rule] >= _SHARE_OF_BEST_SCORE * scores[ranked[0]]]


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z_]+", re.sub(r"\x1b\[[\d;]*m", "", text).lower())


def _phrases(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
