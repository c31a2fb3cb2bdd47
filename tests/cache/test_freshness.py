"""A cached run prints what a fresh one does, whatever has happened to the project."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.command import run
from tests.support.files import notebook, write_files, write_project
from tests.support.programs import FAULTY, IMPORTS
from tests.support.sampling import examples
from tf_graphlint.linter import Units, lint
from tf_graphlint.project import Workspace

HOST = "import numpy as np\n\ndef flip(image):\n    return np.fliplr(image)\n"
NATIVE = "import tensorflow as tf\n\ndef flip(image):\n    return tf.reverse(image, [1])\n"
TRACED = "\n@tf.function(input_signature=[tf.TensorSpec([None, 4, 3], tf.float32)])\ndef step(image):\n"
LAYER = """\
import tensorflow as tf
import helper

class Gate(tf.keras.layers.Layer):
    def call(self, x):
        return x if tf.reduce_sum(x) > 0 else -x

model = tf.keras.Sequential([Gate()])
model.compile(loss="mse")
model.fit(tf.zeros([4, 2]), tf.zeros([4, 2]))
"""


def caller(statement: str, function: str = "helper.flip") -> str:
    return f"import tensorflow as tf\n{statement}\n{TRACED}    return {function}(image)\n"


CALLER = caller("import helper")
RESHAPES = f"import tensorflow as tf\nimport helper\n{TRACED}    return image.reshape([-1])\n"
SWITCH = "import tensorflow as tf\ntf.experimental.numpy.experimental_enable_numpy_behavior()\n"
OPTIONAL_TENSORFLOW = """\
import numpy as np
import helper, importlib

NAME = "tensorflow"
library = importlib.import_module(NAME)
trace, zeros = library.function, library.zeros

def start():
    return trace(lambda image: np.fliplr(image))(zeros([4, 4, 3]))
"""
OLD_PIN = "tensorflow==2.15\n"
SUPPRESSED = FAULTY.replace("(image)\n", "(image)  # noqa: TFG101\n")

Change = dict[str, str | bytes | None]


def apply(folder: Path, change: Change) -> None:
    for name, content in change.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_files(folder, {name: content})


def outcome(folder: Path, *args: str) -> tuple[int, str, str]:
    result = run(folder, "check", "--verbose", *args)
    return result.exit_code, result.stdout, result.stderr


@pytest.mark.parametrize(
    ("files", "change"),
    [
        pytest.param({"main.py": CALLER, "helper.py": HOST}, {"helper.py": NATIVE}, id="a callee is edited"),
        pytest.param({"helper.py": HOST}, {"main.py": CALLER}, id="a caller is added"),
        pytest.param({"main.py": CALLER, "helper.py": HOST}, {"main.py": None}, id="a caller is deleted"),
        pytest.param({"main.py": CALLER}, {"helper.py": HOST}, id="a missing import appears"),
        pytest.param(
            {"main.py": CALLER, "helper.py": HOST}, {"helper/__init__.py": NATIVE}, id="a module is shadowed"
        ),
        pytest.param(
            {"main.py": caller("from lib import helper"), "lib/__init__.py": ""},
            {"lib/helper.py": HOST},
            id="a submodule appears",
        ),
        pytest.param({"main.py": LAYER}, {"requirements.txt": "tensorflow==2.22\n"}, id="a pin is added"),
        pytest.param(
            {"main.py": LAYER, "helper.py": ""},
            {"helper.py": "from keras import ops\n"},
            id="a file that is never read tells the version",
        ),
        pytest.param(
            {"main.py": RESHAPES, "helper.py": "import deeper\n", "deeper.py": ""},
            {"deeper.py": SWITCH},
            id="a file that was never read sets a switch",
        ),
        pytest.param(
            {"main.py": OPTIONAL_TENSORFLOW, "helper.py": ""},
            {"helper.py": "import tensorflow\n"},
            id="a file that is never read makes it TensorFlow code",
        ),
        pytest.param(
            {"main.py": LAYER},
            {"pyproject.toml": "[tool.tf-graphlint]\ntarget-tensorflow = '2.22'\n"},
            id="a setting changes",
        ),
        pytest.param({"main.py": CALLER, "helper.py": b"\xff"}, {"helper.py": HOST}, id="a file is fixed"),
        pytest.param({"main.py": "import keras\n("}, {"main.py": "import keras\n\n("}, id="an error moves"),
        pytest.param({"main.py": ""}, {"main.py": "x = 1  # noqa: TFG101\n"}, id="a comment is added"),
        pytest.param(
            {"a.ipynb": notebook(IMPORTS)}, {"a.ipynb": notebook(IMPORTS, "def (")}, id="a cell breaks"
        ),
    ],
)
def test_each_kind_of_change_is_noticed(
    tmp_path: Path, files: dict[str, str | bytes], change: Change
) -> None:
    before = outcome(write_project(tmp_path, files))
    apply(tmp_path, change)
    cached = outcome(tmp_path)
    assert cached == outcome(tmp_path, "--no-cache") == outcome(tmp_path)
    assert cached[1] != before[1]


def test_results_in_memory_notice_a_change_to_a_file_that_they_never_read(tmp_path: Path) -> None:
    write_project(tmp_path, {"main.py": RESHAPES, "helper.py": ""})
    workspace, units, files = Workspace(), Units(), [str(tmp_path / "main.py")]
    assert lint(workspace, files, units=units).report.diagnostics
    workspace.overlay_bytes(str(tmp_path / "helper.py"), SWITCH.encode())
    units.invalidate({str(tmp_path / "helper.py")})
    assert not lint(workspace, files, units=units).report.diagnostics


MODULES = ["main.py", "helper.py", "deeper.py", "helper/__init__.py", "lib/__init__.py", "lib/helper.py"]
TEXTS = [
    *(HOST, NATIVE, CALLER, LAYER, RESHAPES, SWITCH, FAULTY, SUPPRESSED, f"# moved\n{HOST}"),
    *(
        caller("from lib import helper"),
        caller("from . import helper"),
        caller("from deeper import *", "flip"),
    ),
    *("", "from deeper import flip\n", "import tensorflow_addons\n", "import keras\ndef (", b"\xff"),
]
OTHER_FILES: list[Change] = [
    *({"requirements.txt": text} for text in (OLD_PIN, None)),
    *({"book.ipynb": text} for text in (notebook(CALLER), notebook(CALLER, "def ("), None)),
    *({"tf-graphlint.toml": text} for text in ("src = ['lib']", "exclude = ['main.py']", None)),
    *({"lib/pyproject.toml": text} for text in ("", None)),
    {"tf-graphlint.toml": "assume-traced = true"},
]
module = st.sampled_from(MODULES)
changes = st.one_of(
    st.dictionaries(module, st.sampled_from(TEXTS), min_size=1, max_size=2),
    module.map(lambda name: {name: None}),
    st.tuples(module, module),
    st.sampled_from(OTHER_FILES),
)
flags = st.sampled_from(
    [(), (), ("--diff",), ("--target-tensorflow=2.15",), ("helper.py",), ("--ignore=TFG1",)]
)


@settings(max_examples=examples(60), deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(changes, flags), min_size=3, max_size=6))
def test_a_cached_run_equals_a_fresh_one_after_any_changes(
    steps: list[tuple[Change | tuple[str, str], tuple[str, ...]]],
) -> None:
    with tempfile.TemporaryDirectory() as name:
        files = {"main.py": CALLER, "helper.py": "from deeper import flip\n", "deeper.py": HOST}
        folder = write_project(Path(name), {**files, "lib/helper.py": HOST})
        outcome(folder)
        for change, args in steps:
            if isinstance(change, dict):
                apply(folder, change)
            elif (folder / change[0]).exists():
                (folder / change[0]).rename(_with_parent(folder / change[1]))
            assert outcome(folder, *args) == outcome(folder, "--no-cache", *args)


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    return path
