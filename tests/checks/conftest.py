import re
from collections.abc import Callable

import pytest

from tests.support import snippets
from tests.support.claims import VERSIONS, assert_outcome, assert_well_worded, error_of
from tests.support.running import installed_version
from tests.support.symptoms import Program, shows_symptom

_MARK_FOR_ONE_VERSION = re.compile(r"# TFG\d{3} on (\d\.\d+)")


def pytest_itemcollected(item: pytest.Item) -> None:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if _MARK_FOR_ONE_VERSION.search(str(parameters.get("source"))):
        item.add_marker("unsampled")


def _lint(source: str) -> None:
    for version in VERSIONS:
        marked = _MARK_FOR_ONE_VERSION.sub(lambda mark, v=version: mark[0] * (mark[1] == v), source)
        snippets.assert_marks(marked, target=version, advice=True)
        if "# TFG" not in marked:
            continue
        for found in snippets.findings(source, target=version, advice=True):
            assert_well_worded(found.finding)


@pytest.fixture(params=["lint", pytest.param("run", marks=pytest.mark.tensorflow)])
def holds(request, tmp_path, capfd) -> Callable[[str], None]:
    """Linted, a program has the marked findings. Run, it does what they say, or works if there are none.

    A mark is a comment such as `# TFG101`, or `# TFG101 on 2.15` where the other version accepts the code.
    """

    def run(source: str) -> None:
        found = snippets.findings(source, target=installed_version(), advice=True)
        text = snippets.program(source)
        error = error_of(text, tmp_path)
        assert_outcome([each.finding for each in found], error)
        for code in {each.finding.code for each in found if error is None}:
            assert shows_symptom(code, Program(text, tmp_path, capfd)), f"the run does not show {code}"

    return _lint if request.param == "lint" else run
