"""The dispatch tables are complete, and no import order can change them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tf_graphlint import analysis
from tf_graphlint.analysis.core.dispatch import Table
from tf_graphlint.analysis.shapes.tf_rules import RULES

ANALYSE = """
import sys
from tf_graphlint.analysis.run import analyse
from pathlib import Path
from tf_graphlint.project import Project
analyse(Project(Path(sys.argv[1]).parent), sys.argv[1])
print(*sys.modules)
"""


def test_second_handler_is_refused():
    table = Table()
    table.on("a", "b")(len)
    with pytest.raises(ValueError, match="'b' has two handlers"):
        table.on("b")(abs)
    assert table == {"a": len, "b": len}


def test_second_shape_rule_is_refused():
    with pytest.raises(ValueError, match="'same' has two handlers"):
        RULES.on("same")(len)


def test_analyse_loads_every_module(tmp_path):
    script = tmp_path / "empty.py"
    script.write_text("")
    loaded = subprocess.run(
        [sys.executable, "-c", ANALYSE, str(script)], capture_output=True, text=True, check=True
    ).stdout.split()
    # Found on disk, since a walk of the packages misses a folder that lacks `__init__.py`.
    folder = Path(analysis.__file__).parent
    paths = (path.relative_to(folder).with_suffix("") for path in folder.rglob("[a-z]*.py"))
    modules = {".".join((analysis.__name__, *path.parts)) for path in paths}
    assert f"{analysis.__name__}.models.keras.training" in modules
    # Only the fixes run code again, and a check of clean code does not load them.
    assert modules - set(loaded) == {f"{analysis.__name__}.rerun"}
