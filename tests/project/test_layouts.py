"""A fault is found however its files are laid out and imported, and whichever of them are named."""

from pathlib import Path

import pytest

from tests.support.command import places, run
from tests.support.files import notebook, write_files
from tf_graphlint.project import Workspace
from tf_graphlint.server.documents import Buffer, Document
from tf_graphlint.server.session import Session

HELPER = "import numpy as np\n\n\ndef prep(x):\n    return np.fliplr(x)\n"
MAPS = "tf.data.Dataset.from_tensors(tf.zeros([4, 4, 3])).map(prep)\n"
SUBMODULE = "gitdir: ../.git/modules/lib\n"
# Only a caller shows that `y` is a tensor, and nothing calls `main`.
LOOKUP = "\n@tf.function\ndef f(n, y):\n    return {0: 1.0}[y]\ndef main():\n    f(1, tf.constant(0))\n"


def caller(module: str, before: str = "") -> str:
    return f"import os, sys, pathlib, tensorflow as tf\n{before}\nfrom {module} import prep\n{MAPS}"


def lay_out(folder: Path, files: dict[str, str]) -> Path:
    """A text that starts with `->` makes a link."""
    write_files(folder, {name: text for name, text in files.items() if not text.startswith("->")})
    for name, text in files.items():
        if text.startswith("->"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).symlink_to(text[2:])
    return folder


@pytest.mark.parametrize(
    "imports",
    [
        "try:\n    import tensorflow as tf\nexcept ImportError:\n    tf = None",
        "try: import tensorflow as tf\nexcept ImportError: raise SystemExit",
        "import warnings\nwith warnings.catch_warnings():\n    import tensorflow as tf",
        "import os\nif os.getenv('TF'):\n    import torch, tensorflow as tf\nelse:\n    tf = None",
        "import os; import tensorflow as tf",
        "import os, \\\n    tensorflow as tf",
        "from \\\n    tensorflow . compat \\\n    import v2 as tf",
        "def load():\n    global tf\n    import tensorflow as tf\nload()",
        "import importlib\ntf = importlib.import_module('tensorflow')",
        "tf = __import__('tensorflow')",
        "import pytest\ntf = pytest.importorskip('tensorflow')",
        "from compat import tf",
        "from compat import *",
    ],
)
def test_tensorflow_may_be_imported_in_any_way(tmp_path: Path, imports: str) -> None:
    compat = "try:\n    import tensorflow as tf\nexcept ImportError:\n    tf = None"
    write_files(tmp_path, {"pyproject.toml": "", "compat.py": compat, "m.py": imports + LOOKUP})
    assert [place.split()[1] for place in places(tmp_path)] == ["TFG108"]


LAYOUTS = {
    "a linked file": {"exp/aug.py": "->../lib/aug.py", "exp/train.py": caller("aug")},
    "a linked folder": {"exp/common": "->../lib", "exp/train.py": caller("common.aug")},
    "two names": {"exp/aug.py": "->../lib/aug.py", "exp/train.py": caller("aug"), "b.py": caller("lib.aug")},
    "a linked caller": {"train.py": caller("lib.aug"), "exp/train.py": "->../train.py"},
    "a nested project": {"lib/pyproject.toml": "", "train.py": caller("lib.aug")},
    "a submodule": {"lib/.git": SUBMODULE, "train.py": caller("lib.aug")},
    "an installed submodule": {"lib/.git": SUBMODULE, "train.py": caller("aug")},
    "a nested caller": {"app/pyproject.toml": "", "app/train.py": caller("lib.aug")},
    "siblings": {"lib/pyproject.toml": "", "app/pyproject.toml": "", "app/train.py": caller("aug")},
    "a link between siblings": {
        "lib/pyproject.toml": "",
        "app/pyproject.toml": "",
        "app/other.py": "->../lib/aug.py",
        "app/train.py": caller("other"),
    },
    "sys.path from the top": {"app/train.py": caller("aug", "sys.path.append('lib')")},
    "sys.path by os.path": {
        "app/train.py": caller(
            "aug",
            "TOP = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))\n"
            "sys.path.insert(\n    0, os.path.join(TOP, 'lib'))",
        )
    },
    "sys.path by pathlib": {
        "app/train.py": caller(
            "aug", "sys.path += [str(pathlib.Path(__file__).resolve().parents[1] / 'lib')]"
        )
    },
    "%run": {"app/train.ipynb": notebook("import tensorflow as tf", "%run -i ../lib/aug.py", MAPS)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_helper_is_linked_to_its_caller_and_fixed_once(tmp_path: Path, layout: str) -> None:
    lay_out(tmp_path, {".git/HEAD": "", "lib/aug.py": HELPER, **LAYOUTS[layout]})
    assert places(tmp_path) == places(tmp_path, "lib/aug.py") == ["lib/aug.py:5 TFG101"]
    assert "traces `prep`" in run(tmp_path, "explain", "lib/aug.py:5").stdout
    assert "Fixed 1 finding in 1 file" in run(tmp_path, "check", "--fix", "--unsafe-fixes").stdout
    assert (tmp_path / "lib/aug.py").read_text().count("tf.image.flip_left_right(") == 1
    assert places(tmp_path) == []


@pytest.mark.parametrize("module", ["tools.aug", "lib.src.tools.aug"])
def test_projects_with_nothing_around_them_are_linked_when_both_are_checked(
    tmp_path: Path, module: str
) -> None:
    files = {"lib/src/tools/__init__.py": "", "lib/src/tools/aug.py": HELPER, "app/train.py": caller(module)}
    write_files(tmp_path, {"lib/.git/HEAD": "", "app/.git/HEAD": "", **files})
    assert places(tmp_path, "app", "lib") == ["lib/src/tools/aug.py:5 TFG101"]


def test_a_module_that_two_neighbours_offer_is_not_guessed(tmp_path: Path) -> None:
    files = {"a/aug.py": HELPER, "b/aug.py": HELPER, "train.py": caller("aug")}
    write_files(
        tmp_path, dict.fromkeys(["pyproject.toml", "a/pyproject.toml", "b/pyproject.toml"], "") | files
    )
    assert places(tmp_path) == []


def test_a_fix_keeps_an_import_that_is_taken_through_a_link(tmp_path: Path) -> None:
    files = {
        "aug.py": HELPER,
        "other.py": "->aug.py",
        "train.py": caller("aug"),
        "run.py": "from other import *",
    }
    run(lay_out(tmp_path, {"pyproject.toml": "", **files}), "check", "--fix", "--unsafe-fixes")
    fixed = (tmp_path / "aug.py").read_text()
    assert "import numpy as np" in fixed and "np.fliplr" not in fixed


def test_a_notebook_may_run_another(tmp_path: Path) -> None:
    main = notebook("import tensorflow as tf", '%run "./my tools.ipynb"', MAPS)
    write_files(tmp_path, {"pyproject.toml": "", "my tools.ipynb": notebook(HELPER), "main.ipynb": main})
    assert places(tmp_path, "my tools.ipynb") == ["my tools.ipynb:1:5 TFG101"]


def test_the_cache_follows_a_link_that_is_turned_to_an_equal_file(tmp_path: Path) -> None:
    files = {"one.py": HELPER, "two.py": HELPER, "aug.py": "->one.py", "train.py": caller("aug")}
    lay_out(tmp_path, {"pyproject.toml": "", **files})
    assert places(tmp_path) == ["one.py:5 TFG101"]
    (tmp_path / "aug.py").unlink()
    (tmp_path / "aug.py").symlink_to("two.py")
    assert places(tmp_path) == ["two.py:5 TFG101"]


def test_the_server_reads_a_buffer_under_every_name_of_its_file(tmp_path: Path) -> None:
    lay_out(tmp_path, {".git/HEAD": "", "lib/aug.py": "", **LAYOUTS["a link between siblings"]})
    session, path = Session(Workspace, lambda done, total: None), str(tmp_path / "lib/aug.py")
    for text, count in ((HELPER, 1), (HELPER.replace("np.fliplr", ""), 0), (HELPER, 1)):
        session.update({path: Document("uri", path, (Buffer("uri", 1, text),))})
        assert len(session.check(path, completely=True).report.diagnostics) == count
    assert session.explain(path)[0].of_functions()
