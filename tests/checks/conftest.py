import re
from collections.abc import Callable

import pytest

from tests.support import snippets
from tests.support.claims import VERSIONS, assert_outcome, assert_well_worded, error_of
from tests.support.running import installed_version

_MARK_FOR_ONE_VERSION = re.compile(r"# TFG\d{3} on (\d\.\d+)")


def _lint(source: str) -> None:
    for version in VERSIONS:
        marked = _MARK_FOR_ONE_VERSION.sub(lambda mark, v=version: mark[0] * (mark[1] == v), source)
        snippets.assert_marks(marked, target=version, advice=True)
        if "# TFG" not in marked:
            continue
        for found in snippets.findings(source, target=version, advice=True):
            assert_well_worded(found.finding)


@pytest.fixture(params=["lint", pytest.param("run", marks=pytest.mark.tensorflow)])
def holds(request, tmp_path) -> Callable[[str], None]:
    """Linted, a program has the marked findings. Run, it does what they say, or works if there are none.

    A mark is a comment such as `# TFG101`, or `# TFG101 on 2.15` where the other version accepts the code.
    """

    def run(source: str) -> None:
        found = snippets.findings(source, target=installed_version(), advice=True)
        assert_outcome([each.finding for each in found], error_of(snippets.program(source), tmp_path))

    return _lint if request.param == "lint" else run
