"""Every function that a fix changes in a fixture computes what its original did."""

import json

import pytest

from tests.support import command
from tests.support.fixtures import FIXTURES, Fixture
from tests.support.sampling import SEED
from tests.verify.fixture_runs import FixtureRuns, fixtures_with_fixes, verify_lines
from tests.verify.replaying import can_export, needs_export, replay
from tf_graphlint.verify.bundle import Bundle

REPAIRED = fixtures_with_fixes()
FOUNDING = [fixture for fixture in REPAIRED if fixture.path.parent.name == "founding"]
NOT_COMPILABLE = [
    Fixture(FIXTURES / "founding" / name)
    for name in ("decoded_rank_and_frozen_turn.py", "sparse_through_py_function.py")
]
COMPILABLE = [fixture for fixture in FOUNDING if fixture not in NOT_COMPILABLE]


def each(fixtures):
    return pytest.mark.parametrize("fixture", list(fixtures), ids=str)


def sample_of(fixture):
    """The two paired augmentations take half a minute each in the harness, so no sample has them."""
    is_left_out = fixture.path.stem.startswith("paired_augmentation")
    return pytest.mark.sample(newest=None if is_left_out else 2, oldest=None)


def statuses_by_mode(runs):
    cells = [cell for run in runs for cell in run.report.cells]
    return {(cell.mode, cell.status) for cell in cells if cell.device == "CPU:0"}


@pytest.fixture(scope="module")
def destination(tmp_path_factory):
    return tmp_path_factory.mktemp("bundle")


@pytest.fixture(scope="module")
def runs(runner, destination):
    with Bundle(destination) as bundle:
        yield FixtureRuns(runner, bundle if can_export else None)


@pytest.mark.parametrize(
    ("fixture", "version"),
    [(fixture, version) for version in ("2.15", "2.22") for fixture in fixtures_with_fixes(version)],
    ids=str,
)
def test_a_fixture_keeps_its_fix(fixture, version, tmp_path):
    flags = ("--no-cache", "--target-tensorflow", version, "--target-device", "cpu")
    assert command.findings(fixture.write(tmp_path), *flags)
    assert command.findings(tmp_path, *flags, "--fix", "--unsafe-fixes") == []


@pytest.mark.tensorflow
@pytest.mark.sample(newest=12, oldest=24)
@each(REPAIRED)
def test_fixed_functions(runs, fixture):
    if not runs.of(fixture):
        excuses = [line for line in verify_lines(fixture) if "--skip" in line]
        assert excuses, "no fix changes it"
        pytest.skip("; ".join(excuses))
    assert [problem for run in runs.of(fixture) for problem in run.problems] == []


@pytest.mark.tensorflow
@each(pytest.param(fixture, marks=sample_of(fixture)) for fixture in COMPILABLE)
def test_founding_fixes_pass_in_all_three_modes(runs, fixture):
    assert statuses_by_mode(runs.of(fixture)) == {("eager", "same"), ("graph", "same"), ("xla", "same")}


@pytest.mark.tensorflow
@each(NOT_COMPILABLE)
def test_decoding_and_the_sparse_bridge_pass_except_under_xla(runs, fixture):
    assert statuses_by_mode(runs.of(fixture)) == {("eager", "same"), ("graph", "same"), ("xla", "fails")}
    failures = [cell.detail for run in runs.of(fixture) for cell in run.report.cells if cell.wrong]
    assert all(detail.startswith("not compilable") for detail in failures)


@pytest.mark.tensorflow
@needs_export
def test_the_bundle_of_the_fixtures_is_small_and_replays(runs, destination):
    # A sample's bundle holds what the tests above have run, and at least one fixture that compiles.
    exported = {*runs.done, COMPILABLE[0]} if SEED else set(REPAIRED)
    runs.export_all([str(fixture) for fixture in exported])
    assert sum(path.stat().st_size for path in destination.rglob("*")) < 20e6
    status, record = replay(destination)
    assert [case for case in record["cases"] if case["status"] != "same"] == []
    assert status == 0
    replayed = {case["function"].partition("::")[0] for case in record["cases"]}
    assert replayed >= {str(fixture) for fixture in COMPILABLE if fixture in exported}
    # Anything else would be a function that compiles, and that the exporter cannot handle.
    reasons = {
        entry["reason"] for entry in json.loads((destination / "manifest.json").read_text())["left_out"]
    }
    assert reasons <= {
        "it does not pass under XLA",
        "it returns nothing that a replay could compare",
        "a bundle holds only dense inputs",
    }


@pytest.mark.tensorflow
@pytest.mark.gpu
@each(COMPILABLE)
def test_founding_fixes_on_a_gpu(runner, fixture):
    cells = [cell for run in FixtureRuns(runner, device="gpu").of(fixture) for cell in run.report.cells]
    assert {(cell.device[:3], cell.status) for cell in cells} == {("GPU", "same")}
