"""Nothing that a graph gets wrong is called ready, and ordinary ones are. TensorFlow tests the labels."""

import json
from pathlib import Path

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.readiness import cases_in

HERE = Path(__file__).parent
TABLES = {"graphs": "function", "no_graphs": "function", "xla": "xla", "no_xla": "xla"}
CASES = [(table, case) for table in TABLES for case in cases_in(HERE / f"{table}.txt")]
each_case = pytest.mark.parametrize(("table", "case"), CASES, ids=str)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    found = {}
    for table, goal in TABLES.items():
        files = {case.file: "".join(case.parts) for own, case in CASES if own == table}
        folder = write_project(tmp_path_factory.mktemp(table), files, 'target-tensorflow = "2.22"')
        result = run(folder, "ready", "--for", goal, "--output-format", "json", "-j1")
        assert result.exit_code in (0, 1), result.stderr
        for verdict in json.loads(result.stdout):
            if verdict["function"] in ("step", "Owner.step"):
                found[table, Path(verdict["filename"]).name] = verdict
    return found


@each_case
def test_only_what_works_is_ready(verdicts, table, case):
    verdict = verdicts[table, case.file]
    reasons = [each["message"] for each in (*verdict["findings"], *verdict["not_followed"])]
    assert (verdict["status"] == "ready") != table.startswith("no_"), reasons


@pytest.mark.tensorflow
@pytest.mark.sample(newest=4, oldest=None)
@each_case
def test_the_label_is_right(table, case, tmp_path):
    assert case.is_same_in_a_graph(tmp_path, compiled=TABLES[table] == "xla") != table.startswith("no_")
