"""Every fixture: its findings are those marked, its label holds on TensorFlow, and its fixes are right."""

from pathlib import Path

import pytest

from tests.support import command
from tests.support.fixtures import Fixture, all_fixtures, statement_start
from tests.support.running import installed_version, run

FIXTURES = all_fixtures()
# A cause in one place has its effect in another, and either may carry the mark.
TWO_ENDED = {
    "unknown-rank",
    "none-dim",
    "side-effect",
    "retracing",
    "control-flow",
    "variable-creation",
    "xla-unsupported",
}


def statement_of(folder, entry):
    path = Path(entry["filename"])
    return path.relative_to(folder).as_posix(), statement_start(path.read_text(), entry["location"]["row"])


def sources(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.py")}


@pytest.mark.parametrize(
    ("fixture", "version"),
    [(fixture, version) for fixture in FIXTURES for version in fixture.versions],
    ids=str,
)
def test_the_findings_are_the_marked_statements(fixture: Fixture, version, tmp_path):
    folder = fixture.write(tmp_path)
    reported = set()
    for finding in command.findings(folder, "--no-cache", "--target-tensorflow", version):
        is_two_ended = fixture.header["family"] in TWO_ENDED
        places = {statement_of(folder, entry) for entry in [finding, *(finding["related"] * is_two_ended)]}
        assert places & fixture.marked, f"a false alarm: {finding['message']}"
        reported |= places
    assert fixture.marked <= reported


@pytest.mark.tensorflow
@pytest.mark.sample(newest=3, oldest=20)
@pytest.mark.parametrize(
    "fixture",
    # The newest TensorFlow runs every fixture whose label is for it, so only the others need the mark.
    [pytest.param(each, marks=[] if "2.22" in each.versions else pytest.mark.unsampled) for each in FIXTURES],
    ids=str,
)
def test_the_label_holds_and_the_fixed_program_does_what_was_meant(fixture: Fixture, tmp_path):
    version, atol = installed_version(), float(fixture.header.get("atol", 1e-5))
    if version not in fixture.versions:
        pytest.skip(f"its label is not for TensorFlow {version}")
    original, safe, full = (fixture.write(tmp_path / name) for name in ("original", "safe", "full"))
    meant, traced = run(original / "main.py", "eager", eagerly=True), run(original / "main.py", "graph")
    assert meant.values, meant.error
    observed = "raises" if traced.error else "clean" if traced.agrees_with(meant, atol) else "silent"
    assert observed == fixture.header["kind"], traced.error

    # The programs run on a CPU here. On a GPU, Keras 3 would give a bridge in a metric to XLA.
    flags = ("--no-cache", "--target-tensorflow", version, "--target-device", "cpu", "--fix")
    command.findings(safe, *flags)
    remaining = command.findings(full, *flags, "--unsafe-fixes")
    if sources(safe) != sources(original):
        eagerly = run(safe / "main.py", "eager", eagerly=True)
        assert eagerly.agrees_with(meant, atol), f"a safe fix changed the eager result: {eagerly.error}"
    assert not (fixture.is_repaired and remaining), [finding["message"] for finding in remaining]
    if sources(full) != sources(original) and not remaining:
        fixed = run(full / "main.py", "graph")
        assert fixed.agrees_with(meant, atol), fixed.error or "the result differs"
        assert "unfixed" not in fixture.header, "it is repaired now, so drop its `unfixed` key"
