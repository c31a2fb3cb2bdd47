import subprocess
import sys
from pathlib import Path

from tests.support.files import write_files, write_project
from tests.support.programs import FAULTY, IMPORTS

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def script(name: str, *args: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, BENCHMARKS / name, *map(str, args)], capture_output=True, text=True
    )


def test_the_findings_diff_tells_added_removed_and_altered_apart(tmp_path: Path) -> None:
    package = write_project(tmp_path / "shop", {"gone.py": FAULTY, "kept.py": FAULTY, "other.py": FAULTY})
    saved = tmp_path / "saved.json"
    assert script("findings_diff.py", package, "--save", saved).returncode == 0
    write_files(
        package, {"gone.py": IMPORTS, "new.py": FAULTY, "other.py": FAULTY.replace("fliplr", "flipud")}
    )
    done = script("findings_diff.py", package, "--against", saved, "--", "--select", "TFG1")
    lines = done.stdout.splitlines()
    assert [line.partition(" TFG101")[0] for line in lines[:3]] == [
        "- shop/gone.py:7:12",
        "+ shop/new.py:7:12",
        "~ shop/other.py:7:12",
    ]
    assert (done.returncode, lines[-1]) == (1, "1 added, 1 removed, 1 altered; 3 now.")


def test_the_speed_benchmark_gives_a_row_for_each_run_and_leaves_the_package(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY, "official/vision/modeling/layers/nn_blocks.py": ""})
    done = script("speed.py", tmp_path, "--seconds", 0, "--no-scaling")
    rows = [line.split(" | ") for line in done.stdout.splitlines() if line.startswith("| ")][1:]
    assert (done.stderr, len(rows), rows[0][2]) == ("", 12, "1.00")
    assert (tmp_path / "a.py").read_text() == FAULTY
