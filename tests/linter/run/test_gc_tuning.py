import gc
import weakref
from pathlib import Path

from tests.support.files import write_project
from tests.support.programs import FAULTY
from tf_graphlint.linter import Units, lint
from tf_graphlint.linter.run import gc_tuning
from tf_graphlint.project import Workspace


def test_the_trees_of_edited_files_do_not_pile_up(tmp_path: Path, monkeypatch) -> None:
    path = str(write_project(tmp_path, {"a.py": FAULTY}) / "a.py")
    workspace, units, trees = Workspace(), Units(), []
    # Each tree counts as a tenth of the heap, whatever else this process holds.
    monkeypatch.setattr(gc_tuning.sys, "getallocatedblocks", lambda: 100 + 10 * sum(bool(t()) for t in trees))
    monkeypatch.setattr(gc_tuning.collector, "_most_blocks", 1_000_000)
    for edit in range(30):
        workspace.overlay_bytes(path, f"{FAULTY}# {edit}\n".encode())
        assert lint(workspace, [path], units=units).report.diagnostics
        trees.append(weakref.ref(workspace.source(path).tree))
    assert sum(bool(tree()) for tree in trees) < 10
    assert gc.isenabled()
    assert gc.get_freeze_count() == 0
