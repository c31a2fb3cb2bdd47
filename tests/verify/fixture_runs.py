"""Fix each fixture, and put the functions that changed through the harness.

`python -m tests.verify.fixture_runs DIR` exports those that compile as one bundle. With `--record` it runs
them under XLA instead. `scripts/dev.py gpu` chooses between the two.
The README beside this file describes the `verify` key of a fixture's docstring.
"""

from __future__ import annotations

import argparse
import dataclasses
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.fixtures import FIXTURES, Fixture, all_fixtures
from tests.support.running import installed_version
from tests.verify.recording import record_runs
from tf_graphlint.linter import fix
from tf_graphlint.project import Settings, Workspace
from tf_graphlint.project.versions import parse_target
from tf_graphlint.verify import targets
from tf_graphlint.verify.bundle import Bundle
from tf_graphlint.verify.gate import Changed, Place, changed_functions, job_for
from tf_graphlint.verify.inference import options_for
from tf_graphlint.verify.named_differences import NamedDifferences
from tf_graphlint.verify.replay import CannotReplay
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.specs import parse_specs
from tf_graphlint.verify.table import problems
from tf_graphlint.verify.worker.protocol import MODES, CannotRun, Job, Options, VerifyReport

_KEY = argparse.ArgumentParser("verify:", add_help=False)
_KEY.add_argument("function")
_KEY.add_argument("inputs", nargs="*")
_KEY.add_argument("--as", dest="expression")
_KEY.add_argument("--against")
_KEY.add_argument("--no-xla", action="store_true")
_KEY.add_argument("--no-gradients", action="store_true")
_KEY.add_argument("--skip", metavar="REASON")
_KEY.add_argument("--on", metavar="VERSION")


@dataclass(frozen=True)
class Run:
    function: str
    report: VerifyReport
    must_compile: bool

    @property
    def problems(self) -> list[str]:
        if self.report.error:
            return [f"{self.function}: {self.report.error}"]
        cells = [cell for cell in self.report.cells if self.must_compile or cell.mode != "xla"]
        counted = dataclasses.replace(self.report, cells=cells)
        return [f"{self.function}: {problem}" for problem in problems(counted)]


def fixtures_with_fixes(version: str | None = None) -> list[Fixture]:
    """Those that apply to that TensorFlow, or to the installed one, and that tf-graphlint repairs."""
    label = _label_for(version or installed_version())
    return [fixture for fixture in all_fixtures() if label in fixture.versions and fixture.is_repaired]


def _label_for(version: str) -> str:
    """Fixtures are labelled for one version with Keras 2, and one with Keras 3."""
    return "2.15" if version == "2.15" else "2.22"


def verify_lines(fixture: Fixture) -> list[str]:
    return [value for key, value in fixture.entries if key == "verify"]


class FixtureRuns:
    """Runs each fixture once, and gathers what compiles into the bundle."""

    def __init__(
        self,
        runner: Runner,
        bundle: Bundle | None = None,
        device: str | None = None,
        modes: Sequence[str] = MODES,
        version: str | None = None,
    ) -> None:
        self.modes = list(modes)
        self.version = version or installed_version()
        """That of the runner's TensorFlow."""
        self.runner = runner
        self.bundle = bundle
        self.device = device
        self._runs: dict[Fixture, list[Run]] = {}

    def of(self, fixture: Fixture) -> list[Run]:
        if fixture not in self._runs:
            with tempfile.TemporaryDirectory() as folder:
                self._runs[fixture] = list(self._fix_and_verify(fixture, Path(folder).resolve()))
        return self._runs[fixture]

    @property
    def done(self) -> list[Fixture]:
        return list(self._runs)

    def all(self, only: Sequence[str] = ()) -> list[Run]:
        fixtures = [
            fixture for fixture in fixtures_with_fixes(self.version) if not only or str(fixture) in only
        ]
        return [run for fixture in fixtures for run in self.of(fixture)]

    def export_all(self, only: Sequence[str] = ()) -> list[str]:
        """Returns the problems."""
        assert self.bundle
        runs = self.all(only)
        self.bundle.write(**_provenance())
        return [problem for run in runs for problem in run.problems]

    def _fix_and_verify(self, fixture: Fixture, folder: Path) -> Iterator[Run]:
        entry = fixture.write(folder) / "main.py"
        workspace = Workspace(Settings(target_tensorflow=parse_target(self.version), unsafe_fixes=True))
        named = NamedDifferences()
        result = fix(workspace, workspace.discover([str(folder)]), veto=named.record)
        if result.remaining.failures:
            raise CannotRun(f"{fixture} could not be analysed: {result.remaining.failures[0]}")
        if not (changed := result.changed):
            return
        places = {place.function.replace(".<locals>", ""): place for place in changed_functions(changed)}
        keys = [_KEY.parse_intermixed_args(shlex.split(line)) for line in verify_lines(fixture)]
        keys += [_KEY.parse_args([name]) for name in places if name not in {key.function for key in keys}]
        for key in keys or [_KEY.parse_args(["graph"])]:
            if not (key.skip and key.on in (None, _label_for(self.version))):
                place = places.get(key.function, Place(str(entry), key.function))
                ignored = named.of(place.function, workspace.source(place.path).tree)
                yield from _Verification(self, fixture, key, workspace, changed, entry, ignored).runs(place)


@dataclass(frozen=True)
class _Verification:
    """One function of a fixed fixture."""

    owner: FixtureRuns
    fixture: Fixture
    key: argparse.Namespace
    workspace: Workspace
    changed: Changed
    entry: Path
    ignored: list[str]

    def runs(self, place: Place) -> Iterator[Run]:
        key = self.key
        if key.inputs or key.expression or key.against:
            place = Place(str(self.entry), key.expression) if key.expression else place
            yield self._recorded(self._report(self._job(place, key.against, inputs=parse_specs(key.inputs))))
        elif (
            place.function == "graph"
            or options_for(self.workspace.project_of(place.path), *place).drives_graphs
        ):
            yield self._whole_program()
        else:
            job = self._job(place)
            report = self._with_any_inputs(job)
            if report.error and report.error.startswith("the reference fails eagerly"):
                # The original never worked, so only the fixture's `eager()` says what it was meant to give.
                yield self._whole_program()
                report = self._with_any_inputs(dataclasses.replace(job, reference=None))
            yield self._recorded(report)

    def _whole_program(self) -> Run:
        # A program's result never varies. But Keras draws seeds from NumPy that it may not use, and the
        # harness would then run the whole program 1,600 times, to compare distributions.
        job = self._job(Place(str(self.entry), "graph"), "lambda: np.random.seed(0) or eager()")
        options = dataclasses.replace(job.options, modes=["graph"], gradients=False, drives_graphs=True)
        return self._recorded(self._report(dataclasses.replace(job, options=options)))

    def _with_any_inputs(self, job: Job) -> VerifyReport:
        """Specs try more sizes and values. Where they are unknown or do not fit, the program shows a call."""
        reports = []
        for caller in (None, "__import__('main').eager()", "__import__('main').graph()"):
            reports.append(self._report(dataclasses.replace(job, called_by=caller)))
            if not reports[-1].error:
                return reports[-1]
        return next((report for report in reports if "fails eagerly" in str(report.error)), reports[-1])

    def _job(self, place: Place, against: str | None = None, **changes: Any) -> Job:
        job = job_for(self.workspace, self.changed, place)
        assert job.reference
        atol = float(self.fixture.header["atol"]) if "atol" in self.fixture.header else None
        return dataclasses.replace(
            job,
            reference=dataclasses.replace(job.reference, expression=against or job.reference.expression),
            options=Options(
                self.owner.modes,
                self.owner.device,
                atol=atol,
                gradients=not self.key.no_gradients,
                ignored=self.ignored,
            ),
            export=self.owner.bundle.scratch if self.owner.bundle else None,
            folder=str(self.entry.parent),
            **changes,
        )

    def _report(self, job: Job) -> VerifyReport:
        return self.owner.runner.run(job, targets.environment_of(self.workspace.source(str(self.entry))))

    def _recorded(self, report: VerifyReport) -> Run:
        # XLA has no strings and no Python, so the fixture need not say that.
        takes_strings = any("string[" in inputs for inputs in report.inputs)
        exempt = self.key.no_xla or takes_strings or self.fixture.header["fix"] == "bridge"
        run = Run(f"{self.fixture}::{self.key.function}", report, must_compile=not exempt)
        if self.owner.bundle:
            self.owner.bundle.add(run.function, report)
        return run


def _provenance() -> dict[str, str]:
    """The commit, where there is a repository to ask."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    try:
        commit = subprocess.run(command, cwd=FIXTURES, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return {}
    return {"commit": commit.strip()}


def export(runner: Runner, destination: Path, only: Sequence[str] = ()) -> bool:
    with Bundle(destination) as bundle:
        found = FixtureRuns(runner, bundle).export_all(only)
    functions = {case["function"] for case in bundle.cases}
    print(*found, f"exported {len(functions)} functions, and left out {len(bundle.left_out)}", sep="\n")
    return bool(functions) and not found


def main() -> int:
    parser = argparse.ArgumentParser(description="Export or run the fixed functions of all fixtures.")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("folder", nargs="?", type=Path, help="export them as a bundle")
    goal.add_argument("--record", type=Path, help="run them under XLA, and write this record")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu", help="for --record")
    parser.add_argument("--python", help="for --record: the interpreter whose TensorFlow runs them")
    parser.add_argument("--tensorflow", metavar="VERSION", help="for --record: the version of that one")
    parser.add_argument("--only", action="append", default=[], metavar="GROUP/FIXTURE")
    options = parser.parse_args()
    try:
        with Runner(options.python) as runner:
            if options.folder:
                return 0 if export(runner, options.folder, options.only) else 1
            runs = FixtureRuns(runner, None, options.device, ["xla"], options.tensorflow).all(options.only)
            return 0 if record_runs(runs, options.device, options.record, _provenance()) else 1
    except (CannotRun, CannotReplay) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main())
