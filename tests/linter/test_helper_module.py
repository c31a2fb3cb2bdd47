"""`--fix` moves long helpers into a module. A stand-in for TensorFlow shows that its imports work."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.command import findings, run
from tests.support.files import notebook, write_files, write_project
from tests.support.fixtures import FIXTURES, Fixture
from tf_graphlint.fixes.text import helper_source
from tf_graphlint.linter import fix
from tf_graphlint.linter.helper_module import contents
from tf_graphlint.project import Workspace

SETTINGS = 'target-tensorflow = "2.22"\nunsafe-fixes = true'
MODULE = "tf_graph_helpers.py"
IMPORTS = "import tensorflow as tf\nfrom skimage.transform import rotate\n"
FUNCTION = "\n\n@tf.function\ndef turn(image):\n    return rotate(image, 10.0)\n"
TURNS = IMPORTS + FUNCTION
SCRIPT = TURNS + '\n\nif __name__ == "__main__":\n    print(turn)\n'
BLUR = (
    "\n\n@tf.function\ndef blur(image):\n    from scipy import ndimage\n\n"
    "    return ndimage.gaussian_filter(tf.cast(image, tf.float32), 2.0)\n"
)
BLURS = "import tensorflow as tf\n" + BLUR


def fixed(folder: Path, *args: str) -> str:
    result = run(folder, "check", "--fix", "--no-cache", *args)
    assert result.exit_code == 0, result.output
    return result.output


def modules(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("tf_graph_helpers*"))


def contents_of(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


@pytest.fixture
def project(tmp_path: Path) -> Path:
    return write_project(tmp_path / "project", {"main.py": TURNS}, SETTINGS)


@pytest.mark.parametrize("name", ["paired_augmentation_in_map", "paired_augmentation_under_xla"])
def test_the_founding_augmentation_stays_short(tmp_path: Path, name: str) -> None:
    main = Fixture(FIXTURES / "founding" / f"{name}.py").write(tmp_path) / "main.py"
    before = main.read_text()
    output = fixed(tmp_path, "--unsafe-fixes", "--target-tensorflow", "2.22")
    assert main.read_text().count("\n") - before.count("\n") < 15
    assert "import tensorflow as tf\n\nfrom tf_graph_helpers import _affine_matrix, " in main.read_text()
    assert "_warp_image\n\nRNG = " in main.read_text()
    assert f"Wrote helper functions to the new file {MODULE}." in output
    assert findings(tmp_path) == []


PACKAGE = {"pkg/__init__.py": "", "pkg/sub/__init__.py": ""}
LAYOUTS = {
    "a script at the top": ({"main.py": SCRIPT}, [MODULE], ["main.py", "-m main"]),
    "a script in a folder": (
        {"tools/main.py": SCRIPT},
        ["tools/tf_graph_helpers_tools.py"],
        ["tools/main.py", "-m tools.main"],
    ),
    "two folders on the path": (
        {"lib/blur.py": BLURS, "main.py": "import sys\n\nsys.path.append('lib')\nimport blur\n" + SCRIPT},
        ["lib/tf_graph_helpers_lib.py", MODULE],
        ["main.py"],
    ),
    "a package": (
        {**PACKAGE, "pkg/a.py": BLURS, "pkg/sub/b.py": TURNS},
        [f"pkg/{MODULE}"],
        ["-m pkg.a", "-m pkg.sub.b"],
    ),
    "a package's __init__": ({"pkg/__init__.py": BLURS, "pkg/a.py": ""}, [f"pkg/{MODULE}"], ["-m pkg.a"]),
    "a script in a package": (
        {**PACKAGE, "pkg/a.py": SCRIPT, "pkg/sub/b.py": BLURS},
        ["pkg/tf_graph_helpers_pkg.py"],
        ["pkg/a.py", "-m pkg.a", "-m pkg.sub.b"],
    ),
    "a script deep in a package": (
        {**PACKAGE, "pkg/sub/b.py": SCRIPT},
        ["pkg/sub/tf_graph_helpers_pkg_sub.py"],
        ["pkg/sub/b.py", "-m pkg.sub.b"],
    ),
    "a script that imports its installed package": (
        {
            "src/pkg/__init__.py": "",
            "src/pkg/sub/__init__.py": "",
            "src/pkg/sub/b.py": "import pkg\n" + SCRIPT,
        },
        [f"src/pkg/{MODULE}"],
        ["src/pkg/sub/b.py", "-m pkg.sub.b"],
    ),
    "a package whose scripts import its modules by their bare names": (
        {**PACKAGE, "pkg/a.py": BLURS, "pkg/sub/b.py": TURNS, "pkg/main.py": "import a\nimport sub.b\n"},
        [f"pkg/sub/{MODULE}", "pkg/tf_graph_helpers_pkg.py"],
        ["pkg/main.py", "-m pkg.a", "-m pkg.sub.b"],
    ),
    "a namespace package": (
        {"data/images/a.py": TURNS, "main.py": "from data.images import a\n"},
        [f"data/{MODULE}"],
        ["main.py"],
    ),
    "a package in a shared namespace": (
        {"src/firm/pkg/__init__.py": "", "src/firm/pkg/a.py": "import firm.pkg\n" + TURNS},
        [f"src/firm/pkg/{MODULE}"],
        ["-m firm.pkg.a"],
    ),
    "a stray __init__ at the top": (
        {"__init__.py": "", "lib/a.py": TURNS},
        ["lib/tf_graph_helpers_lib.py"],
        ["-m lib.a"],
    ),
    "a package with the name of its project": (
        {"project/__init__.py": "", "main.py": "import project\n" + SCRIPT},
        [MODULE],
        ["main.py"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_module_is_found_however_the_file_is_loaded(tmp_path: Path, layout: str) -> None:
    files, expected, commands = LAYOUTS[layout]
    folder = write_project(tmp_path / "project", files, SETTINGS)
    fixed(folder)
    assert modules(folder) == expected
    stand_in = write_files(tmp_path / "site", {"tensorflow.py": "def __getattr__(name):\n    return id\n"})
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(stand_in), str(folder / "src")])}
    for command in commands:
        subprocess.run(
            [sys.executable, "-S", "-B", *command.split()], cwd=folder, env=environment, check=True
        )
    before = contents_of(folder)
    fixed(folder)
    assert contents_of(folder) == before


LAZY = "from skimage.transform import rotate\n\n\ndef turned(data):\n    import tensorflow as tf\n\n"
INLINE = {
    "a file of the user has the name": {MODULE: "MINE = 1\n"},
    "a package has the name": {"tf_graph_helpers/__init__.py": ""},
    "it is loaded by its path": {"other.py": "import runpy\n\nrunpy.run_path('main.py')\n"},
    "it is shipped as one module": {"setup.py": "setup(py_modules=['main'])\n"},
    "Bazel lists the files": {"BUILD": ""},
    "it is a script with its own metadata": {"main.py": "# /// script\n# ///\n" + TURNS},
    "it imports TensorFlow late": {
        "main.py": LAZY + "    return tf.function(lambda image: rotate(image, 10.0))(tf.constant(data))\n"
    },
}


@pytest.mark.parametrize("reason", INLINE)
def test_helpers_stay_inline_where_no_module_can_serve(project: Path, reason: str) -> None:
    before = contents_of(write_files(project, INLINE[reason]))
    fixed(project)
    after = contents_of(project)
    assert b"def _rotate_image(" in after.pop(Path("main.py"))
    assert after == {path: data for path, data in before.items() if path.name != "main.py"}


def test_notebooks_standard_input_and_reports_keep_helpers_inline(project: Path) -> None:
    write_files(project, {"book.ipynb": notebook(TURNS)})
    assert "def _rotate_image(" in run(project, "check", "--fix", "-", stdin=TURNS).stdout
    assert "+def _rotate_image(" in run(project, "check", "--diff", "-", stdin=TURNS).stdout
    for name in ("json", "sarif"):
        assert "def _rotate_image(" in run(project, "check", "--output-format", name, "main.py").stdout
    fixed(project, "book.ipynb")
    assert "def _rotate_image(" in (project / "book.ipynb").read_text()
    assert modules(project) == []


def test_a_short_helper_stays_inline(project: Path) -> None:
    text = TURNS.replace("skimage.transform import rotate", "skimage.color import rgb2gray")
    write_files(project, {"main.py": text.replace("rotate(image, 10.0)", "rgb2gray(image)")})
    fixed(project)
    assert "def _skimage_rgb2gray(" in (project / "main.py").read_text()
    assert modules(project) == []


@pytest.mark.parametrize("name", ["main.py", "tools/main.py"])
def test_a_later_run_adds_to_the_module_and_to_the_import(tmp_path: Path, name: str) -> None:
    main = write_project(tmp_path, {name: TURNS}, SETTINGS) / name
    fixed(tmp_path)
    module = tmp_path / modules(tmp_path)[0]
    edited = (module.read_text() + "\n\nMINE = 1  # No line end follows.").replace("\n", "\r\n").encode()
    module.write_bytes(edited)
    again = FUNCTION.replace("turn(image):", "again(image):\n    from skimage.transform import rotate\n")
    main.write_text(main.read_text() + again + BLUR)
    assert "Added helper functions to " in fixed(tmp_path)
    assert module.read_bytes().startswith(edited + b"\r\n")
    assert module.read_text().count("def _to_float64(") == 1
    text = main.read_text()
    assert "def _" not in text
    assert text.count(" import _ndimage_gaussian_filter, _rotate_image\n") == text.count("tf_graph_helpers")
    assert findings(tmp_path) == []


def test_no_new_code_relies_on_a_helper_that_was_edited(project: Path) -> None:
    fixed(project)
    module, main = project / MODULE, project / "main.py"
    module.write_text(edited := module.read_text().replace("cval: float = 0.0", "cval: float = 1.0"))
    again = FUNCTION.replace("turn(image):", "again(image):\n    from skimage.transform import rotate\n")
    main.write_text(text := main.read_text() + again)
    write_files(project, {"other.py": TURNS})
    output = run(project, "check", "--fix").output
    assert "is not the one that this release writes" in " ".join(output.split())
    assert (module.read_text(), main.read_text()) == (edited, text)
    assert "def _rotate_image(" in (project / "other.py").read_text()


def test_a_module_that_is_fixed_itself_is_not_extended_in_that_run(project: Path) -> None:
    fixed(project)
    module = project / MODULE
    module.write_text(
        module.read_text() + "import numpy as np\n" + FUNCTION.replace("rotate(image, 10.0)", "np.abs(image)")
    )
    write_files(project, {"blur.py": BLURS})
    fixed(project)
    assert "def _ndimage_gaussian_filter(" in (project / "blur.py").read_text()
    assert "np.abs" not in module.read_text()


def test_the_diff_is_what_fixing_writes(project: Path, tmp_path: Path) -> None:
    files = {"main.py": TURNS, "blur.py": BLURS, **PACKAGE, "pkg/a.py": TURNS}
    patched = write_project(tmp_path / "patched", files, SETTINGS)
    result = run(patched, "check", "--diff")
    assert f"with helper functions in pkg/{MODULE}, {MODULE}." in result.stderr
    assert modules(patched) == []
    subprocess.run(["git", "apply", "-p0"], input=result.stdout_bytes, cwd=patched, check=True)
    fixed(write_files(project, files))
    assert contents_of(patched) == contents_of(project)


def test_no_module_is_written_for_a_file_that_cannot_be(project: Path) -> None:
    (project / "main.py").chmod(0o444)
    assert run(project, "check", "--fix").exit_code == 2
    assert modules(project) == []


def test_a_run_waits_for_another_and_keeps_what_that_wrote(project: Path) -> None:
    path = str(project / MODULE)
    options = {"write": True, "inline_helpers": False}
    waiting = threading.Thread(target=fix, args=(Workspace(), [str(project / "main.py")]), kwargs=options)
    with contents.locked(str(project)):
        waiting.start()
        while waiting.is_alive() and sys._current_frames()[waiting.ident].f_code.co_name != "locked":
            waiting.join(0.01)
        assert modules(project) == []
        Path(path).write_bytes(contents.extended(path, None, ["_median_of"]).to_bytes())
    waiting.join()
    assert all(f"def {name}(" in Path(path).read_text() for name in ("_median_of", "_rotate_image"))


@pytest.mark.parametrize("target", ["2.15", "2.22"])
def test_a_module_with_every_helper_has_no_finding(tmp_path: Path, target: str) -> None:
    module = contents.extended(str(tmp_path / MODULE), None, helper_source.FILES)
    write_project(tmp_path, {MODULE: module.to_bytes()}, f'target-tensorflow = "{target}"')
    assert findings(tmp_path, "--assume-traced") == []
