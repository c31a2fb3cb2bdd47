import dataclasses
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import tf_graphlint
from tests.support.command import COMMAND, places, run
from tests.support.files import notebook, write_files, write_project
from tests.support.programs import FAULTY, IMPORTS
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint import engine
from tf_graphlint.cache import codec, folder, stamp
from tf_graphlint.engine.results import EagerHostCall, UnitFinding, UnitResult
from tf_graphlint.findings import Edit, Finding, Fix, Level, Note, Premise, Span
from tf_graphlint.project import Project
from tf_graphlint.project.dependencies import RecordingProject
from tf_graphlint.source import SourceFile

CACHE = ".tf_graphlint_cache"


@pytest.fixture
def analysed(monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """The name of each root that the real engine is given."""
    names, analyse_unit = [], engine.analyse_unit

    def noting(project: Project, root: str) -> UnitResult:
        names.append(os.path.basename(root))
        return analyse_unit(project, root)

    monkeypatch.setattr(engine, "analyse_unit", noting)
    return names


def entries(project: Path) -> list[Path]:
    return [path for path in (project / CACHE).glob("*/*") if len(path.name) == 32]


def test_an_edit_reruns_only_the_units_that_read_the_file(tmp_path: Path, analysed: list[str]) -> None:
    files = {
        "model.py": FAULTY,
        "calls.py": f"{IMPORTS}import model\nmodel.flip(tf.zeros([4, 4, 3]))\n",
        "imports.py": f"{IMPORTS}import model\n",
        "other.py": FAULTY,
    }
    places(write_project(tmp_path, files))
    analysed.clear()
    write_files(tmp_path, {"model.py": f"\n{FAULTY}"})
    assert places(tmp_path, "--force-exclude", "--select", "TFG1", "model.py") == ["model.py:8 TFG101"]
    assert places(tmp_path) == ["model.py:8 TFG101", "other.py:7 TFG101"]
    assert analysed == ["calls.py", "model.py"]


def test_a_warm_run_imports_no_interpreter_and_parses_nothing(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY, "b.py": IMPORTS, "c.ipynb": notebook(IMPORTS)})
    cold = run(tmp_path, "check", "--output-format", "concise").stdout
    script = (
        "import ast, sys\nfrom tf_graphlint.cli import main\nast.parse = None\n"
        "main(['check', '--output-format', 'concise'], standalone_mode=False)\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    warm = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert warm.stdout == cold
    heavy = ("libcst", "multiprocessing", "tf_graphlint.analysis", "tf_graphlint.fixes")
    assert [name for name in warm.stderr.split() if name.startswith(heavy)] == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"TFG101", b"TFG102"),
        lambda data: b"\xff\n" + data,
    ],
)
def test_damaged_entries_are_replaced(
    tmp_path: Path, analysed: list[str], damage: Callable[[bytes], bytes]
) -> None:
    expected = places(write_project(tmp_path, {"a.py": FAULTY}))
    for entry in entries(tmp_path):
        entry.write_bytes(damage(entry.read_bytes()))
    assert places(tmp_path) == places(tmp_path) == expected
    assert analysed == ["a.py", "a.py"]


@pytest.mark.parametrize("flag", ["--fix", "--diff", "--add-noqa", "--write-baseline"])
def test_a_forged_entry_puts_nothing_into_the_users_files(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, flag: str
) -> None:
    def outcome(project: Path) -> tuple[str, list[bytes]]:
        printed = run(project, "check", flag).stdout
        return printed, [path.read_bytes() for path in sorted(project.iterdir()) if path.is_file()]

    honest, forged = (write_project(tmp_path / name, {"a.py": FAULTY}) for name in ("honest", "forged"))
    with monkeypatch.context() as forger:
        use_scripted_engine(forger, lambda source: replacing(source, "import numpy", "import forged"))
        places(forged)
    assert places(forged) != places(honest)
    assert outcome(forged) == outcome(honest)


def test_with_nothing_to_fix_the_cache_still_serves(tmp_path: Path, analysed: list[str]) -> None:
    places(write_project(tmp_path, {"a.py": IMPORTS}))
    assert run(tmp_path, "check", "--fix").exit_code == 0
    assert analysed == ["a.py"]


def test_another_build_of_the_tool_does_not_use_the_entries(
    tmp_path: Path, analysed: list[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    tool = write_files(tmp_path / "tool", {"__init__.py": "", "knowledge/table.json": "1"})
    monkeypatch.setattr(tf_graphlint, "__file__", str(tool / "__init__.py"))
    monkeypatch.setattr(folder, "tool_stamp", stamp.tool_stamp.__wrapped__)
    project = write_project(tmp_path / "project", {"a.py": FAULTY})
    assert places(project) == places(project) and analysed == ["a.py"]
    write_files(tool, {"knowledge/table.json": "2"})
    assert places(project) and analysed == ["a.py", "a.py"]


def test_a_file_that_changes_while_it_is_analysed_leaves_no_stale_entry(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def script(source: SourceFile) -> list[Finding]:
        Path(source.path).write_text("import keras\nnew\n")
        return replacing(source, "old", "new")

    use_scripted_engine(monkeypatch, script)
    assert places(write_project(tmp_path, {"a.py": "import keras\nold\n"})) == ["a.py:2 TFG101"]
    assert places(tmp_path) == []


def test_standard_input_and_the_disk_do_not_mix(tmp_path: Path) -> None:
    assert places(write_project(tmp_path, {"a.py": FAULTY}))
    assert run(tmp_path, "check", "--stdin-filename", "a.py", stdin=IMPORTS).exit_code == 0
    assert places(tmp_path) == ["a.py:7 TFG101"]


def test_a_failed_unit_is_tried_again(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with monkeypatch.context() as broken:
        broken.setattr(engine, "analyse_unit", lambda project, root: 1 / 0)
        assert run(write_project(tmp_path, {"a.py": FAULTY}), "check").exit_code == 2
    assert places(tmp_path) == ["a.py:7 TFG101"]


def test_runs_at_the_same_time_agree(tmp_path: Path, analysed: list[str]) -> None:
    write_project(tmp_path, {f"m{number}.py": FAULTY for number in range(6)})
    runs = [
        subprocess.Popen([*COMMAND, "check"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in "ab"
    ]
    assert {each.communicate()[0] for each in runs} == {run(tmp_path, "check").stdout}
    assert analysed == []


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY, CACHE: "a file in its place"})
    result = run(tmp_path, "check")
    assert (result.exit_code, result.stderr) == (1, "")


def test_no_cache_neither_reads_nor_writes(tmp_path: Path, analysed: list[str]) -> None:
    places(write_project(tmp_path, {"a.py": FAULTY}), "--no-cache")
    assert not (tmp_path / CACHE).exists()
    assert places(tmp_path) == places(tmp_path, "--no-cache")
    assert len(analysed) == 3


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_ignores_the_cache_and_nothing_beside_it(tmp_path: Path) -> None:
    write_files(tmp_path, {"a.py": FAULTY, "shared/notes.txt": ""})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert places(tmp_path) == places(tmp_path, "--cache-dir", "shared")
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=tmp_path, text=True)
    assert status.splitlines() == ["?? a.py", "?? shared/notes.txt"]


def test_clean_removes_the_caches_above_and_below(tmp_path: Path) -> None:
    places(
        write_project(tmp_path, {"a.py": FAULTY, "examples/b/pyproject.toml": "", "examples/b/b.py": FAULTY})
    )
    assert len(list(tmp_path.rglob(CACHE))) == 2
    assert run(tmp_path / "examples", "clean").stderr.count("Removed") == 2
    assert list(tmp_path.rglob(CACHE)) == []
    assert run(tmp_path, "clean").stderr == "There is no cache to remove.\n"


def test_clean_spares_what_else_is_in_a_named_folder(tmp_path: Path) -> None:
    places(write_project(tmp_path, {"a.py": FAULTY}), "--cache-dir", ".")
    assert not (tmp_path / CACHE).exists() and len(os.listdir(tmp_path)) == 3
    assert run(tmp_path, "clean", "--cache-dir", ".").exit_code == 0
    assert sorted(os.listdir(tmp_path)) == ["a.py", "pyproject.toml"]


def test_every_field_of_a_result_survives_the_disk() -> None:
    span = Span("/p/\udcff é.py", 1, 2)
    fix = Fix("rewrite it", (Edit(span, "new"),), ("it may differ",))
    finding = Finding("TFG101", span, "what", "then", (Note("why", span),), (Note("also"),), "how", fix)
    finding = dataclasses.replace(finding, premises=(Premise("path", "a", "b", span),), level=Level.WARNING)
    finding = dataclasses.replace(finding, only_on="Keras 3", why_no_fix=Note("hard", span))
    unit_finding = UnitFinding(
        finding, "assumed", "cause", frozenset({"changed"}), "place", frozenset({"name"}), "option"
    )
    result = UnitResult(
        "/p/a.py",
        (unit_finding,),
        frozenset({"seen"}),
        frozenset({EagerHostCall("a", "b")}),
        (Note("long"),),
        ("/p/a.py",),
        (Note("deep", span),),
    )
    # A new field with a default must be added here, and so to the codec. `ready` uses no cache.
    filled = (fix, finding, dataclasses.replace(result, function_runs=("never stored",)))
    assert all(unit_finding) and all(all(dataclasses.astuple(each)) for each in filled)
    assert codec.decode(json.loads(json.dumps(codec.encode(result)))) == result


def test_a_unit_cannot_ask_what_would_go_unrecorded(tmp_path: Path) -> None:
    with pytest.raises(AttributeError, match="roots_reaching"):
        RecordingProject(Project(tmp_path)).as_project().roots_reaching([])
