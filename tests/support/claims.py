"""What a finding claims, held against its wording and against the installed TensorFlow."""

from __future__ import annotations

import contextlib
import gc
import re
import runpy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tf_graphlint.findings import Finding

VERSIONS = ("2.15", "2.22")
_LONGEST_MESSAGE = 160
_PROPER_NAMES = ("AutoGraph", "Keras", "NumPy", "Python", "TensorFlow", "XLA")


@contextlib.contextmanager
def running_here(text: str, folder: Path) -> Iterator[Callable[[], dict[str, object]]]:
    """Gives a function that runs the program and returns its globals. That is much quicker than a fork."""
    import tensorflow as tf

    (folder / "main.py").write_text(text)  # AutoGraph needs it in a file.
    # On busy cores, freeing a dataset's iterator can block for as long as it has lived.
    # So the program's objects stay in the youngest generation, and are freed at once.
    gc.disable()
    try:
        yield lambda: runpy.run_path(str(folder / "main.py"))
    finally:
        tf.random.set_seed(None)
        gc.collect(0)
        gc.enable()


def error_of(text: str, folder: Path) -> Exception | None:
    with running_here(text, folder) as run:
        try:
            run()
        except Exception as error:
            error.__cause__ = error.__context__ = None
            return error.with_traceback(None)
    return None


def assert_outcome(findings: Sequence[Finding], error: Exception | None) -> None:
    """A program raises just if a finding says so, and then the exception that the first one names."""
    claims = [finding.consequence for finding in findings if re.search(r"\braises?\b", finding.consequence)]
    if not claims:
        assert error is None, f"no finding foresees {error!r}"
    elif error is None:
        assert all(", or raise" in claim for claim in claims), f"nothing was raised: {claims}"
    elif named := re.search(r"raises `(\w+)`", claims[0]):
        assert named[1] in [kin.__name__ for kin in type(error).__mro__], repr(error)


def assert_well_worded(finding: Finding) -> None:
    """Each text is one line that reads on after a label. Places belong in the spans of notes."""
    assert len(finding.message) <= _LONGEST_MESSAGE, finding.message
    for text in (finding.message, finding.consequence, finding.advice, *(n.text for n in finding.notes)):
        prose = re.sub(r"`[^`]+`", "code", text)
        assert "`" not in prose, text
        assert prose[0].islower() or prose.startswith(_PROPER_NAMES), text
        assert not re.search(r"[.,!?]$|\n|  |\.py\b|\bline \d|\bNone\b", prose), text
        assert "raises `None`" not in text
