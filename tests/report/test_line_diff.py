import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tf_graphlint.report.line_diff import hunks

LINES = st.lists(st.integers(0, 25).map(lambda number: b"%d\n" % number), max_size=30)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(LINES, LINES, LINES, LINES)
def test_the_diff_turns_the_old_lines_into_the_new(
    before: list[bytes], removed: list[bytes], added: list[bytes], after: list[bytes]
) -> None:
    old, new = before + removed + after, before + added + after
    result: list[bytes] = []
    row = 0
    for line in hunks(old, new):
        if header := re.match(rb"@@ -(\d+),(\d+)", line):
            start = int(header[1]) - bool(int(header[2]))
            result, row = result + old[row:start], start
            continue
        if not line.startswith(b"+"):
            assert old[row] == line[1:]
            row += 1
        if not line.startswith(b"-"):
            result.append(line[1:])
    assert result + old[row:] == new


def test_an_unchanged_stretch_splits_the_hunks() -> None:
    old = [b"%d\n" % number for number in range(20)]
    headers = [line for line in hunks(old, [b"a\n", *old[1:-1], b"z\n"]) if line.startswith(b"@@")]
    assert headers == [b"@@ -1,4 +1,4 @@\n", b"@@ -17,4 +17,4 @@\n"]
